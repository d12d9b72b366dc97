use super::*;

/// Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
const VISIONS: [(&str, [[f32; 3]; 3]); 4] = [
    ("typical", [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]),
    ("protanopia", [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]]),
    ("deuteranopia", [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]]),
    ("tritanopia", [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]]),
];

fn seen_with(vision: [[f32; 3]; 3], colour: Color32) -> [f32; 3] {
    let linear = egui::Rgba::from(colour);
    vision.map(|[r, g, b]| {
        f32::from(egui::ecolor::gamma_u8_from_linear_f32(
            r * linear.r() + g * linear.g() + b * linear.b(),
        ))
    })
}

#[test]
fn text_and_glyphs_have_enough_contrast_in_both_themes() {
    for tokens in [&LIGHT, &DARK] {
        let inks =
            [tokens.text, tokens.muted, tokens.accent, tokens.good, tokens.warning, tokens.danger];
        let papers = [
            tokens.backdrop,
            tokens.surface,
            tokens.viewer_surface,
            tokens.raised,
            tokens.field,
            tokens.selected,
        ];
        let pairs = inks.into_iter().flat_map(|ink| papers.map(|paper| (ink, paper)));
        let reversed = [
            (tokens.on_viewer, tokens.viewer),
            (tokens.on_accent, tokens.accent),
            (tokens.on_leak, tokens.leak),
            (tokens.text, tokens.highlight),
        ];
        for (ink, paper) in pairs.chain(reversed) {
            assert!(contrast(ink, paper) >= 4.5, "{ink:?} on {paper:?}: {}", contrast(ink, paper));
        }
        for mark in
            Verdict::ALL.into_iter().flat_map(|it| [tokens.mark(it), tokens.reason_mark(it)])
        {
            assert!(contrast(mark.ink, mark.fill) >= 3.0, "{:?}", mark.glyph);
        }
    }
}

#[test]
fn the_main_verdicts_stay_apart_for_colour_blind_viewpoint() {
    use Verdict::{Confidential, Deny, NotGranted, Region, Unresolved, Visible};
    let main = [Visible, NotGranted, Deny, Confidential, Region, Unresolved];
    for (tokens, (name, vision)) in
        [&LIGHT, &DARK].into_iter().flat_map(|tokens| VISIONS.map(|vision| (tokens, vision)))
    {
        for (at, &a) in main.iter().enumerate() {
            for &b in &main[..at] {
                let (one, other) =
                    (seen_with(vision, tokens.fill(a)), seen_with(vision, tokens.fill(b)));
                let distance = (0..3)
                    .map(|channel| (one[channel] - other[channel]).powi(2))
                    .sum::<f32>()
                    .sqrt();
                assert!(distance >= 35.0, "{a:?} and {b:?} are {distance} apart with {name}");
            }
        }
    }
}

/// Out of scope is a shade of hidden, and its glyph tells it apart.
#[test]
fn the_outcomes_and_a_leak_stay_apart_for_colour_blind_viewers() {
    use Outcome::{Denied, LinkOnly, Unknown, Visible};
    for (tokens, (name, vision)) in
        [&LIGHT, &DARK].into_iter().flat_map(|tokens| VISIONS.map(|vision| (tokens, vision)))
    {
        let fills = [Visible, Denied, Unknown, LinkOnly].map(|it| tokens.outcome(it));
        let seen: Vec<_> =
            fills.into_iter().chain([tokens.leak]).map(|it| seen_with(vision, it)).collect();
        for (at, one) in seen.iter().enumerate() {
            for other in &seen[..at] {
                let squared: f32 =
                    (0..3).map(|channel| (one[channel] - other[channel]).powi(2)).sum();
                assert!(squared.sqrt() >= 50.0, "{one:?} and {other:?} with {name}");
            }
        }
    }
}

#[test]
fn every_verdict_has_its_own_glyph() {
    let glyphs: std::collections::HashSet<_> =
        Verdict::ALL.map(|verdict| LIGHT.mark(verdict).glyph.unicode()).into();
    assert_eq!(glyphs.len(), Verdict::COUNT);
}
