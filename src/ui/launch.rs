//! Starts the window on whichever renderer works, and takes `--screenshot`.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use anyhow::{anyhow, bail};
use eframe::Renderer;
use egui::{ColorImage, ViewportBuilder, ViewportCommand};
use jiff::Timestamp;

use super::app::App;
use super::command::Command;
use super::context::Viewpoint;
use super::job::{is_busy, panic_message};
use super::panes::Pane;
use super::settings::Settings;
use super::shell::logo;
use crate::support::atomic;
use crate::view::Snapshot;
use crate::workspace::Location;

const RENDERERS: &[Renderer] = &[
    #[cfg(feature = "wgpu")]
    Renderer::Wgpu,
    Renderer::Glow,
];

/// Work starts other work, and animations run out, over a few frames.
const QUIET_FRAMES: u32 = 6;
const QUIET_SECONDS: f64 = 0.7;

/// What the command line asked the window to show.
#[derive(Clone)]
pub struct Launch {
    pub location: Location,
    pub user: Option<String>,
    pub at: Option<Timestamp>,
    pub item: Option<String>,
    pub query: Option<String>,
    pub pane: Option<Pane>,
    pub dark: Option<bool>,
    pub size: Option<[f32; 2]>,
    pub index_dir: Option<PathBuf>,
    pub screenshot: Option<PathBuf>,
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
    outcome: Arc<OnceLock<Result<(), String>>>,
}

pub fn launch(launch: &Launch) -> anyhow::Result<()> {
    let has = |variable| std::env::var_os(variable).is_some_and(|value| !value.is_empty());
    if cfg!(all(unix, not(target_os = "macos"))) && !has("DISPLAY") && !has("WAYLAND_DISPLAY") {
        bail!("there is no display for the window. {WITHOUT_A_WINDOW}");
    }
    let (outcome, started) = (Arc::new(OnceLock::new()), AtomicBool::new(false));
    let mut failures = Vec::new();
    for renderer in RENDERERS.iter().copied() {
        let attempt = catch_unwind(AssertUnwindSafe(|| run(launch, renderer, &started, &outcome)));
        let cause = match attempt {
            Ok(Ok(())) => {
                return outcome.get().cloned().unwrap_or(Ok(())).map_err(|cause| anyhow!(cause));
            }
            Ok(Err(error)) => error.to_string(),
            Err(panic) => panic_message(panic.as_ref()),
        };
        if started.load(Ordering::Relaxed) {
            bail!("the window stopped: {cause}");
        }
        failures.push(format!("{renderer}: {cause}"));
    }
    bail!("the window could not start ({}). {WITHOUT_A_WINDOW}", failures.join("; "))
}

const WITHOUT_A_WINDOW: &str = "Every command works without one: try `sightline matrix demo:kestrel`, \
    or see `sightline --help`. For a picture, use `xvfb-run sightline --screenshot out.png`.";

fn run(
    launch: &Launch,
    renderer: Renderer,
    started: &AtomicBool,
    outcome: &Arc<OnceLock<Result<(), String>>>,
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
    let create = |creation: &eframe::CreationContext| {
        started.store(true, Ordering::Relaxed);
        let camera = launch.screenshot.clone().map(|path| Camera {
            path,
            busy_at: (0, 0.0),
            is_taken: false,
            outcome: outcome.clone(),
        });
        // A screenshot looks the same on every machine, and leaves nothing behind.
        let settings = Settings::path().filter(|_| camera.is_none());
        Ok(Box::new(Window { app: App::new(&creation.egui_ctx, launch.clone(), settings), camera })
            as Box<dyn eframe::App>)
    };
    eframe::run_native("sightline", options, Box::new(create))
}

impl Launch {
    pub fn of(location: Location) -> Self {
        Self {
            location,
            user: None,
            at: None,
            item: None,
            query: None,
            pane: None,
            dark: None,
            size: None,
            index_dir: None,
            screenshot: None,
        }
    }

    pub(super) fn commands(self, snapshot: &Snapshot) -> Result<Vec<Command>, String> {
        let kb = snapshot.kb();
        let user = self.user.map(|user| kb.find_user(&user)).transpose()?;
        let item = self.item.map(|item| kb.find_item(&item)).transpose()?;
        let mut commands = vec![Command::AsOf(self.at)];
        commands.extend(match (user, item) {
            (Some(user), Some(item)) => Some(Command::SelectCell(user, item)),
            (Some(user), None) => Some(Command::ViewAs(Viewpoint::User(kb.user(user).id.clone()))),
            (None, item) => item.map(Command::SelectItem),
        });
        commands.extend(self.query.map(match self.pane {
            Some(Pane::Ask) => Command::Ask,
            Some(Pane::Query) => Command::Query,
            _ => Command::Search,
        }));
        commands.extend(self.pane.map(|pane| Command::Enlarge(Some(pane))));
        Ok(commands)
    }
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
            self.outcome.get_or_init(|| Err(failure.into()));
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
                outcome.get_or_init(|| save_png(&path, &image).map_err(|error| error.to_string()));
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
