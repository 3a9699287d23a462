//! Runs a program in an emulated terminal, and waits for what it shows.

// Each test program uses its own part of this module.
#![allow(dead_code)]

use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::process::Command;
use std::sync::mpsc::{Receiver, channel};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, ExitStatus, MasterPty, PtySize, native_pty_system};
use rustix::fs::{Mode, OFlags};
use rustix::process::{Pid, Signal, kill_process};

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(180);

pub struct Terminal {
    line: Option<Line>,
    child: Box<dyn Child + Send + Sync>,
    parser: vt100::Parser,
    unshown: Vec<u8>,
    /// The line settings before the program started.
    first_settings: String,
    /// Every byte that the program has written so far.
    pub received: Vec<u8>,
}

/// Our end of the pseudo-terminal.
struct Line {
    master: Box<dyn MasterPty + Send>,
    keys: Box<dyn Write + Send>,
    output: Receiver<Vec<u8>>,
    reader: JoinHandle<()>,
}

impl Terminal {
    /// Starts the command, with its folder and environment, in a 256-colour UTF-8 terminal.
    pub fn spawn(command: &Command, columns: u16, rows: u16) -> Self {
        let mut builder = CommandBuilder::new(command.get_program());
        builder.args(command.get_args());
        builder.cwd(command.get_current_dir().unwrap_or(&std::env::current_dir().unwrap()));
        for inherited in ["NO_COLOR", "COLORTERM", "CDML_THEME", "LC_ALL", "LC_CTYPE"] {
            builder.env_remove(inherited);
        }
        builder.env("TERM", "xterm-256color");
        builder.env("LANG", "C.UTF-8");
        for (name, value) in command.get_envs() {
            match value {
                Some(value) => builder.env(name, value),
                None => builder.env_remove(name),
            }
        }
        let pair = native_pty_system().openpty(size(columns, rows)).unwrap();
        let first_settings = settings(&*pair.master);
        let child = pair.slave.spawn_command(builder).unwrap();
        let mut source = pair.master.try_clone_reader().unwrap();
        let (sender, output) = channel();
        let reader = std::thread::spawn(move || {
            let mut chunk = [0; 8192];
            while let Ok(length @ 1..) = source.read(&mut chunk)
                && sender.send(chunk[..length].to_vec()).is_ok()
            {}
        });
        let keys = pair.master.take_writer().unwrap();
        Self {
            line: Some(Line { master: pair.master, keys, output, reader }),
            child,
            parser: vt100::Parser::new(non_zero(rows), non_zero(columns), 0),
            first_settings,
            received: Vec::new(),
            unshown: Vec::new(),
        }
    }

    /// Types the text. `\r` is Enter, and `\x03` is Ctrl-C.
    pub fn send(&mut self, keys: &str) -> &mut Self {
        self.line.as_mut().unwrap().keys.write_all(keys.as_bytes()).unwrap();
        self
    }

    pub fn resize(&mut self, columns: u16, rows: u16) -> &mut Self {
        self.parser.screen_mut().set_size(non_zero(rows), non_zero(columns));
        self.line.as_ref().unwrap().master.resize(size(columns, rows)).unwrap();
        self
    }

    pub fn pid(&self) -> u32 {
        self.child.process_id().unwrap()
    }

    pub fn signal(&mut self, signal: Signal) -> &mut Self {
        kill_process(Pid::from_raw(self.pid() as i32).unwrap(), signal).unwrap();
        self
    }

    pub fn screen(&self) -> &vt100::Screen {
        self.parser.screen()
    }

    /// The screen's rows, one a line.
    pub fn text(&self) -> String {
        let columns = self.screen().size().1.get();
        self.screen().rows(0, columns).collect::<Vec<_>>().join("\n")
    }

    #[track_caller]
    pub fn wait_for(&mut self, text: &str) -> &mut Self {
        self.wait_until(text, |terminal| terminal.text().contains(text))
    }

    #[track_caller]
    pub fn wait_until(
        &mut self,
        what: &str,
        mut holds: impl FnMut(&mut Self) -> bool,
    ) -> &mut Self {
        let deadline = Instant::now() + PATIENCE;
        while !holds(self) {
            assert!(Instant::now() < deadline, "waited in vain for {what:?}:\n{}", self.text());
            if !self.read(Duration::from_millis(20)) {
                std::thread::sleep(Duration::from_millis(5));
            }
        }
        self
    }

    /// Waits for the program to end, and takes in the last of its output.
    #[track_caller]
    pub fn wait_for_exit(&mut self) -> ExitStatus {
        self.wait_until("the end", |terminal| terminal.child.try_wait().unwrap().is_some());
        while self.read(Duration::from_secs(1)) {}
        self.child.wait().unwrap()
    }

    /// Whether a shell would find the terminal as it left it.
    pub fn is_restored(&self) -> bool {
        let screen = self.screen();
        !screen.alternate_screen()
            && !screen.hide_cursor()
            && !screen.bracketed_paste()
            && screen.mouse_protocol_mode() == vt100::MouseProtocolMode::None
            && settings(&*self.line.as_ref().unwrap().master) == self.first_settings
    }

    /// Takes the terminal away, as a closed window or a dropped link does.
    pub fn hang_up(&mut self) -> &mut Self {
        let Line { master, keys, output, reader } = self.line.take().unwrap();
        drop(output);
        // The reader holds our end open until a byte wakes it.
        let flags = OFlags::WRONLY | OFlags::NOCTTY | OFlags::CLOEXEC;
        let far_end = rustix::fs::open(master.tty_name().unwrap(), flags, Mode::empty()).unwrap();
        rustix::io::write(far_end, &[0]).unwrap();
        reader.join().unwrap();
        drop((keys, master));
        self
    }

    /// Takes in what has arrived. False when nothing came in time.
    fn read(&mut self, wait: Duration) -> bool {
        let Some(line) = &self.line else { return false };
        let Ok(first) = line.output.recv_timeout(wait) else { return false };
        for chunk in [first].into_iter().chain(line.output.try_iter()) {
            self.received.extend(&chunk);
            self.unshown.extend(chunk);
        }
        // As a real terminal does, show a synchronized frame only once it is whole.
        let last = |mark: &[u8]| self.unshown.windows(mark.len()).rposition(|bytes| bytes == mark);
        let (begun, ended) = (last(b"\x1b[?2026h"), last(b"\x1b[?2026l"));
        let whole = begun.filter(|_| begun > ended).unwrap_or(self.unshown.len());
        self.parser.process(self.unshown.drain(..whole).as_slice());
        true
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if matches!(self.child.try_wait(), Ok(None)) {
            self.signal(Signal::KILL).child.wait().ok();
        }
    }
}

fn size(columns: u16, rows: u16) -> PtySize {
    PtySize { rows, cols: columns, ..PtySize::default() }
}

fn non_zero(length: u16) -> NonZeroU16 {
    NonZeroU16::new(length).unwrap()
}

fn settings(master: &dyn MasterPty) -> String {
    let termios = master.get_termios().unwrap();
    format!("{:?}", (termios.input_flags, termios.output_flags, termios.local_flags))
}
