//! Times the window's own work for a frame, without a display, for the benchmarks.

use std::time::{Duration, Instant};

use egui::{Context, Event, Modifiers, MouseWheelUnit, RawInput, Rect, TouchPhase, pos2, vec2};

use super::app::App;
use super::command::Command;
use super::job::is_busy;
use super::launch::Launch;
use super::panes::Pane;
use crate::view::Snapshot;
use crate::workspace::Location;

const FRAMES: usize = 240;

/// The median and the slowest frame, tessellation included, while the pointer scrolls and zooms
/// the matrix in the default layout.
pub fn while_scrolling(snapshot: Snapshot) -> (Duration, Duration) {
    let ctx = Context::default();
    let mut app = App::new(&ctx, Launch::of(Location::first_demo()), None);
    app.commands = vec![Command::Adopt(snapshot), Command::Show(Pane::Matrix)];
    let mut frame = |event: Option<Event>| {
        let events = [Event::PointerMoved(pos2(640.0, 400.0))].into_iter().chain(event).collect();
        let screen_rect = Some(Rect::from_min_size(pos2(0.0, 0.0), vec2(1480.0, 920.0)));
        let start = Instant::now();
        let mut output =
            ctx.run_ui(RawInput { screen_rect, events, ..RawInput::default() }, |ui| app.show(ui));
        std::hint::black_box(
            ctx.tessellate(std::mem::take(&mut output.shapes), output.pixels_per_point),
        );
        let took = start.elapsed();
        output.drop_without_applying_deltas();
        while is_busy(&ctx) {
            std::thread::sleep(Duration::from_millis(1));
        }
        took
    };
    (0..20).for_each(|_| _ = frame(None));
    let mut times: Vec<_> = (0..FRAMES).map(|at| frame(Some(gesture(at)))).collect();
    times.sort();
    (times[FRAMES / 2], times[FRAMES - 1])
}

/// Zooms in, scrolls, and zooms out again.
fn gesture(frame: usize) -> Event {
    match frame * 4 / FRAMES {
        0 => Event::Zoom(1.05),
        3 => Event::Zoom(1.0 / 1.05),
        _ => Event::MouseWheel {
            unit: MouseWheelUnit::Point,
            delta: vec2(-6.0, -4.0),
            phase: TouchPhase::Move,
            source: egui::MouseWheelSource::Trackpad,
            modifiers: Modifiers::NONE,
        },
    }
}
