fn main() -> std::process::ExitCode {
    signalbox::run()
}
