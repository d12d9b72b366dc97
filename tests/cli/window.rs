//! The real window, on a real display.

use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::support::{Folder, real_data};

/// Stops the window even if the test fails.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn window(home: &Folder) -> Command {
    assert!(std::env::var_os("DISPLAY").is_some(), "this test needs an X display");
    let mut command = Command::new(env!("CARGO_BIN_EXE_sightline"));
    command.env("XDG_DATA_HOME", home.path()).env_remove("WAYLAND_DISPLAY");
    command
}

fn xdotool(args: &str) -> String {
    let output =
        Command::new("xdotool").args(args.split(' ')).output().expect("this test needs xdotool");
    String::from_utf8(output.stdout).unwrap().trim().into()
}

fn wait_until<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(180);
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(Instant::now() < deadline, "never saw {what}");
        std::thread::sleep(Duration::from_millis(300));
    }
}

/// How many pixels of a screenshot have exactly this colour.
fn pixels_of(path: &str, colour: [u8; 3]) -> usize {
    let file = std::io::BufReader::new(std::fs::File::open(path).unwrap());
    let mut image = png::Decoder::new(file).read_info().unwrap();
    let mut pixels = vec![0; image.output_buffer_size().unwrap()];
    image.next_frame(&mut pixels).unwrap();
    pixels.chunks(3).filter(|pixel| *pixel == colour).count()
}

#[test]
#[ignore = "needs a display and ../shared/data"]
fn a_reviewer_picks_users_on_real_data_and_nothing_typed_is_stored() {
    let home = Folder::with_files(&[]);
    let running =
        Running(window(&home).arg(real_data("cranfield")).stderr(Stdio::null()).spawn().unwrap());
    let find = |title: &str| {
        let search = format!("search --all --pid {} --name {title}", running.0.id());
        Some(xdotool(&search)).filter(|id| !id.is_empty())
    };
    let titled = |title: &str| wait_until(title, || find(title));
    let id = titled("as.librarian");
    let press = |keys: &str| {
        xdotool(&format!("windowraise {id} windowfocus --sync {id} key --delay 400 {keys}"));
        std::thread::sleep(Duration::from_secs(2));
    };
    // On a busy machine, the first keys can arrive before the picker has the focus.
    wait_until("u91 as the viewer", || {
        press("Escape");
        press("ctrl+u");
        press("u 9 1 Return");
        find("as.u91.-")
    });
    press("ctrl+f");
    press("w i n g");
    press("alt+Down");
    titled("as.u910.-");

    let settings = std::fs::read_to_string(home.join("sightline/settings.json")).unwrap();
    assert!(
        settings.contains("cranfield") && !settings.contains("wing") && !settings.contains("u91"),
        "{settings}"
    );
    assert_eq!(std::fs::read_dir(home.join("sightline")).unwrap().count(), 1);
}

#[test]
#[ignore = "needs a display and ../shared/data"]
fn a_screenshot_waits_for_the_search_on_whichever_renderer_works() {
    const HIGHLIGHT: [u8; 3] = [0xff, 0xe6, 0x9a];
    let home = Folder::with_files(&[]);
    let picture = home.join("window.png");
    let mut command = window(&home);
    // In a build with wgpu, glow must stand in: Linux has no such backend.
    command.env("WGPU_BACKEND", "dx12").arg(real_data("cranfield"));
    command.args([
        "--as",
        "u91",
        "--item",
        "c0001",
        "--query",
        "wing",
        "--theme",
        "light",
        "--screenshot",
        &picture,
    ]);
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert!(pixels_of(&picture, HIGHLIGHT) > 200);
}

#[test]
#[ignore = "needs a display"]
fn a_screenshot_of_an_unknown_user_is_an_error() {
    let home = Folder::with_files(&[]);
    let output = window(&home)
        .args(["--as", "nobody", "--screenshot", &home.join("window.png")])
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("unknown user"));
    assert!(std::fs::metadata(home.join("window.png")).is_err());
}
