//! Starts the window on whichever renderer works, and takes `--screenshot`.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use eframe::Renderer;
use egui::{ColorImage, ViewportBuilder, ViewportCommand};

use super::app::App;
use super::job::{is_busy, panic_message};
use super::launch::Launch;
use super::settings::SettingsFile;
use super::shell::logo;
use crate::support::atomic;

const RENDERERS: &[Renderer] = &[
    #[cfg(feature = "wgpu")]
    Renderer::Wgpu,
    Renderer::Glow,
];

/// Work starts other work, and animations run out, over a few frames.
const QUIET_FRAMES: u32 = 6;
const QUIET_SECONDS: f64 = 0.7;

#[derive(Debug, Clone, thiserror::Error)]
pub enum WindowError {
    #[error("there is no display for the window. {WITHOUT_A_WINDOW}")]
    NoDisplay,
    #[error("the window could not start ({}). {WITHOUT_A_WINDOW}", .0.join("; "))]
    NoRenderer(Vec<String>),
    #[error("the window stopped: {0}")]
    Stopped(String),
    #[error("{0}")]
    NoScreenshot(String),
}

struct Window {
    app: App,
    camera: Option<Camera>,
}

struct Camera {
    path: PathBuf,
    /// The frame and the time at which work was last seen.
    busy_at: (u64, f64),
    is_taken: bool,
    outcome: Arc<OnceLock<Result<(), WindowError>>>,
}

pub fn launch(launch: &Launch) -> Result<(), WindowError> {
    let has = |variable| std::env::var_os(variable).is_some_and(|value| !value.is_empty());
    if cfg!(all(unix, not(target_os = "macos"))) && !has("DISPLAY") && !has("WAYLAND_DISPLAY") {
        return Err(WindowError::NoDisplay);
    }
    let (outcome, started) = (Arc::new(OnceLock::new()), AtomicBool::new(false));
    let mut failures = Vec::new();
    for renderer in RENDERERS.iter().copied() {
        let attempt = catch_unwind(AssertUnwindSafe(|| run(launch, renderer, &started, &outcome)));
        let cause = match attempt {
            Ok(Ok(())) => {
                return outcome.get().cloned().unwrap_or(Ok(()));
            }
            Ok(Err(error)) => error.to_string(),
            Err(panic) => panic_message(panic.as_ref()),
        };
        if started.load(Ordering::Relaxed) {
            return Err(WindowError::Stopped(cause));
        }
        failures.push(format!("{renderer}: {cause}"));
    }
    Err(WindowError::NoRenderer(failures))
}

const WITHOUT_A_WINDOW: &str = "Every command works without one: try `sightline matrix demo:kestrel`, \
    or see `sightline --help`. For a picture, use `xvfb-run sightline --screenshot out.png`.";

fn run(
    launch: &Launch,
    renderer: Renderer,
    started: &AtomicBool,
    outcome: &Arc<OnceLock<Result<(), WindowError>>>,
) -> eframe::Result {
    let viewport = ViewportBuilder::default()
        .with_title("Sightline")
        .with_app_id("sightline")
        .with_icon(logo::icon())
        .with_inner_size(launch.size.unwrap_or([1480.0, 920.0]))
        .with_clamp_size_to_monitor_size(launch.screenshot.is_none())
        .with_min_inner_size([900.0, 500.0]);
    let options =
        eframe::NativeOptions { viewport, renderer, persist_window: false, ..Default::default() };
    // A screenshot looks the same on every machine, and leaves nothing behind.
    let folder = eframe::storage_dir("sightline").filter(|_| launch.screenshot.is_none());
    let settings = folder.map(|folder| SettingsFile::load(folder.join("settings.json")));
    let create = |creation: &eframe::CreationContext| {
        started.store(true, Ordering::Relaxed);
        let camera = launch.screenshot.clone().map(|path| Camera {
            path,
            busy_at: (0, 0.0),
            is_taken: false,
            outcome: outcome.clone(),
        });
        Ok(Box::new(Window { app: App::new(&creation.egui_ctx, launch.clone(), settings), camera })
            as Box<dyn eframe::App>)
    };
    eframe::run_native("sightline", options, Box::new(create))
}

impl eframe::App for Window {
    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        self.app.show(ui);
        if let Some(camera) = &mut self.camera {
            camera.watch(ui.ctx(), self.app.failure.as_deref());
        }
    }

    /// Wherever the mouse happens to rest, a screenshot shows no hover.
    fn raw_input_hook(&mut self, _: &egui::Context, input: &mut egui::RawInput) {
        if self.camera.is_some() {
            input.events.retain(|event| !matches!(event, egui::Event::PointerMoved(_)));
        }
    }

    /// egui's memory holds what was typed.
    fn persist_egui_memory(&self) -> bool {
        false
    }
}

impl Camera {
    fn watch(&mut self, ctx: &egui::Context, failure: Option<&str>) {
        ctx.request_repaint_after_secs(0.05);
        let (frame, time) = (ctx.cumulative_frame_nr(), ctx.time());
        if let Some(failure) = failure {
            self.outcome.get_or_init(|| Err(WindowError::NoScreenshot(failure.into())));
        }
        if self.outcome.get().is_some() {
            ctx.send_viewport_cmd(ViewportCommand::Close);
        } else if is_busy(ctx) {
            self.busy_at = (frame, time);
        } else if frame > self.busy_at.0 + u64::from(QUIET_FRAMES)
            && time > self.busy_at.1 + QUIET_SECONDS
            && !self.is_taken
        {
            self.is_taken = true;
            let (path, outcome) = (self.path.clone(), self.outcome.clone());
            ctx.request_screenshot(move |image| {
                std::thread::spawn(move || {
                    let saved = save_png(&path, &image);
                    outcome.set(saved.map_err(|error| WindowError::NoScreenshot(error.to_string())))
                });
            });
        }
    }
}

fn save_png(path: &Path, image: &ColorImage) -> std::io::Result<()> {
    atomic::write_file(path, |out| {
        let mut encoder = png::Encoder::new(out, image.width() as u32, image.height() as u32);
        encoder.set_color(png::ColorType::Rgb);
        let pixels: Vec<_> =
            image.pixels().iter().flat_map(|pixel| [pixel.r(), pixel.g(), pixel.b()]).collect();
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&pixels)?;
        Ok(writer.finish()?)
    })
}
