//! A fit over a real OpenSSH link that is cut and made again.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};

use rustix::process::Signal;

use super::*;

/// An sshd on loopback that knows only throwaway keys.
struct Server {
    process: Child,
    port: u16,
}

impl Server {
    fn start(desk: &Desk) -> Self {
        for key in ["host", "user"] {
            let made =
                desk.program("ssh-keygen", &["-q", "-t", "ed25519", "-N", "", "-f", key]).status();
            assert!(made.unwrap().success());
        }
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let path = |name: &str| desk.0.path(name).display().to_string();
        let settings = [
            format!("ListenAddress 127.0.0.1:{port}"),
            format!("HostKey {}", path("host")),
            format!("AuthorizedKeysFile {}", path("user.pub")),
            "AuthenticationMethods publickey\nStrictModes no\nUsePAM no\nPidFile none".into(),
        ];
        desk.0.write("sshd_config", settings.join("\n"));
        let host_key = std::fs::read_to_string(path("host.pub")).unwrap();
        desk.0.write("known_hosts", format!("[127.0.0.1]:{port} {host_key}"));
        let mut sshd = desk.program("/usr/sbin/sshd", &["-D", "-f", &path("sshd_config")]);
        let mut server = Self { process: sshd.stdout(Stdio::null()).spawn().unwrap(), port };
        while TcpStream::connect(("127.0.0.1", port)).is_err() {
            assert!(
                server.process.try_wait().unwrap().is_none(),
                "sshd ended; as root it needs /run/sshd"
            );
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        server
    }

    /// Runs cdml at the far end, which leaves its process id in `viewer`.
    fn connect(&self, desk: &Desk, arguments: &[&str]) -> Terminal {
        let (folder, port) = (desk.0.path("").display().to_string(), self.port.to_string());
        let words = shlex::try_join([common::BINARY].iter().chain(arguments).copied()).unwrap();
        let remote = format!(
            "cd '{folder}' && echo $$ > viewer && CDML_HOME=home LC_ALL=C.UTF-8 exec {words}"
        );
        let options = [
            "-t",
            "-F",
            "none",
            "-i",
            "user",
            "-o",
            "IdentitiesOnly=yes",
            "-o",
            "UserKnownHostsFile=known_hosts",
        ];
        let arguments =
            [&options[..], &["-o", "BatchMode=yes", "-p", &port, "127.0.0.1", &remote]].concat();
        Terminal::spawn(&desk.program("ssh", &arguments), 160, 40)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

/// Whether the process has ended, even if no parent has collected it.
fn has_ended(pid: &str) -> bool {
    let state = Command::new("ps").args(["-o", "stat=", "-p", pid.trim()]).output().unwrap().stdout;
    matches!(state.trim_ascii(), [] | [b'Z', ..])
}

#[test]
#[ignore = "needs OpenSSH's client and server"]
fn a_cut_link_ends_the_viewer_and_reconnecting_finds_the_fit_with_its_curves() {
    let desk = Desk::new();
    let server = Server::start(&desk);
    let mut first = server.connect(&desk, &ENDLESS);
    start_endless(&mut first);
    let epoch =
        |terminal: &Terminal| terminal.text().contains("▸1 ").then(|| figure(terminal, "▸1 "));
    first.wait_until("five epochs", |terminal| epoch(terminal) >= Some(5.0));
    let epoch_at_the_cut = epoch(&first);
    // The cursor at the left edge reads the first epoch's losses.
    let first_epoch = |terminal: &mut Terminal| {
        terminal.send(&"h".repeat(42)).wait_for("@1 train");
        figure(terminal, "@1 train")
    };
    let first_loss = first_epoch(&mut first);

    let viewer = std::fs::read_to_string(desk.0.path("viewer")).unwrap();
    assert!(!has_ended(&viewer));
    first.signal(Signal::KILL).wait_until("the viewer's end", |_| has_ended(&viewer));
    assert_eq!(desk.states(), ["running"]);

    let mut second = server.connect(&desk, &["attach"]);
    second
        .wait_for("provisional")
        .wait_until("more epochs", |terminal| epoch(terminal) > epoch_at_the_cut);
    assert_eq!(first_epoch(&mut second), first_loss);
}
