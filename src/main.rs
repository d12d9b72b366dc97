fn main() -> std::process::ExitCode {
    sightline::run()
}
