//! A Monte Carlo study: the errors of DML and C-DML as trials arrive.

use ratatui::layout::{Constraint, Layout, Rect};

use crate::event::StudyResult;
use crate::infer::Estimate;
use crate::report::study::{self, Method};
use crate::report::{self, GAMMA_CAVEAT, count, number, number_like, percent, with_error};
use crate::runs::Status;
use crate::tui::look::Ink;
use crate::tui::state::RunView;
use crate::tui::tabs::waiting::situation;
use crate::tui::widgets::{
    Cell, Plot, Screen, ScreenColumn, Table, Text, below, histogram, muted, plain,
};
use crate::tui::words::{labelled, warning};

/// One for each method.
const INKS: [Ink; 2] = [Ink::Outcome, Ink::Treatment];

pub fn draw(run: &RunView, screen: &mut Screen, area: Rect) {
    let trials = &run.state.trials;
    let result =
        run.state.study.clone().or_else(|| StudyResult::of(trials.values(), run.plan.level));
    let methods = study::methods(&run.report());
    let table_rows = methods.len() as u16 + 1;
    let mut notes: Vec<Text> =
        result.iter().filter(|_| methods.len() > 1).map(comparison).collect();
    notes.extend(report::ignores_gamma(&run.report()).then(|| muted(GAMMA_CAVEAT)));
    notes.extend(run.troubles.iter().map(|trouble| warning(trouble)));
    if result.is_none()
        || run.jobs.is_some()
        || !matches!(run.status, Status::Running | Status::Done)
    {
        notes.push(situation(run));
    }
    let notes: Vec<Text> = notes
        .into_iter()
        .flat_map(|note| screen.wrap(note, area.width.saturating_sub(4)))
        .collect();
    let top =
        Rect { height: (notes.len().min(5) as u16 + table_rows + 2).min(area.height), ..area };
    let done = format!(" · {} of {} trials", count(trials.len()), count(run.state.planned));
    let inside = screen.pane(top, plain("Study") + muted(done), false);
    let Some(result) = result else {
        return screen
            .notice(inside, [muted("The figures begin with the second trial."), situation(run)]);
    };
    let stage = if run.state.is_done() { Text::default() } else { Ink::Warn.of("provisional") };
    screen.corner(top, Text::join([stage, labelled("true θ =", number(result.truth))], " · "));
    screen.caption(top, muted("Monte Carlo errors in brackets"));
    draw_accuracy(&result, methods, screen, inside);
    screen.lines(below(inside, table_rows), notes);
    draw_errors(run, &result, methods, screen, below(area, top.height));
}

/// One histogram for each method, on the same axis.
fn draw_errors(
    run: &RunView,
    result: &StudyResult,
    methods: &[Method],
    screen: &mut Screen,
    area: Rect,
) {
    let histograms = study::error_histograms(&run.state);
    let places = Layout::vertical(methods.iter().map(|_| Constraint::Fill(1))).split(area);
    for (index, (Method { name, accuracy, .. }, &place)) in methods.iter().zip(&*places).enumerate()
    {
        let (ink, counts) = (INKS[index], &histograms[index]);
        let inside = screen.pane(place, ink.of(*name).bold() + muted(" · θ̂ − θ"), false);
        let plot = histogram(screen, below(inside, 1), counts, ink);
        plot.label_x(screen);
        let marks = Plot { area: Rect { height: inside.height.min(1), ..inside }, ..plot };
        let bias = accuracy(result).bias;
        marks.mark(screen, (0.0, 0.0), '│', Ink::Text);
        marks.mark(screen, (bias.theta, 0.0), '▼', Ink::Accent);
        screen.corner(
            place,
            plain("│")
                + muted(" no error  ")
                + Ink::Accent.of("▼")
                + muted(" bias ")
                + rough(bias.theta, bias),
        );
    }
}

/// With the digits that give the Monte Carlo error two.
fn rough(value: f64, like: Estimate) -> String {
    number_like(value, 10.0 * like.se)
}

fn comparison(result: &StudyResult) -> Text {
    let parts = [
        labelled("C-DML less DML: estimate", with_error(result.paired_difference)),
        labelled("absolute error", with_error(result.paired_error_difference)),
        labelled("γ > 0 in", percent(result.coordinated_share)) + muted(" of trials"),
    ];
    Text::join(parts, ", ")
}

fn draw_accuracy(result: &StudyResult, methods: &[Method], screen: &mut Screen, area: Rect) {
    let figures = [("bias", "bias"), ("rmse", "RMSE"), ("coverage", "coverage")];
    let mut columns = vec![ScreenColumn::left("")];
    columns.extend(figures.map(|(_, heading)| ScreenColumn::right(heading)));
    if result.dml.terms.is_some() {
        columns
            .extend(["Δm·Δℓ term", "Δm² term"].map(|term| ScreenColumn::right(term).optional(1)));
    }
    let rows = methods.iter().zip(INKS).map(|(method, ink)| {
        let own = (method.accuracy)(result);
        let record = report::accuracy(own);
        let terms =
            own.terms.into_iter().flat_map(|terms| [terms.correlated_errors, terms.shrinkage]);
        let cells = [ink.of(method.name).bold()].into_iter();
        let cells = cells.chain(figures.map(|(key, _)| plain(record.text_of(key))));
        cells.chain(terms.map(|term| plain(rough(term, own.bias)))).map(Cell::from).collect()
    });
    Table::new(columns, rows).draw(screen, area);
}
