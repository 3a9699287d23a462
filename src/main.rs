//! The `cdml` program.

fn main() -> std::process::ExitCode {
    cdml::main()
}
