//! The form that starts a sweep of a run.

use super::placement::{self, StartOptions};
use crate::design::Description;
use crate::error::{Result, refuse};
use crate::report::counted;
use crate::runs::Status;
use crate::spec::{Spec, Sweep, Variant, command_line};
use crate::tui::overlays::{Field, Overlay, Template};
use crate::tui::state::run_actions::has_status;
use crate::tui::state::{Action, App, Work};
use crate::tui::tabs::{self, runs};
use crate::tui::widgets::{Text, muted, plain};
use crate::tui::words::shell_line;

const HERE: &str = "this machine";
const ELSEWHERE: &str = "Slurm, cores or a name, asked next";
/// The fields that vary a setting come first.
const AXES: usize = 6;
const SUGGESTIONS: [&str; 8] = [
    "",
    "learner=stack,linear,lasso,forest,boost",
    "folds=2,5,10",
    "exclude=each",
    "seed=0..9",
    "model=plr,ate,att",
    "trim=none,0.05,0.1",
    "errors=each",
];

/// The run that the form is about, and what was last asked of it.
#[derive(Default)]
pub struct Draft {
    run: String,
    spec: Spec,
    about: Description,
    asked: Sweep,
}

pub const SWEEP: Action =
    Action::new("S", "sweep", "Sweep: see whether the result holds up under other settings", open)
        .when(|app| subject(app).is_some())
        .in_footer(|app| has_status(app, |status| *status == Status::Done));

/// Each shows once the one before it is used.
const fn axis<const PLACE: usize>() -> Field {
    Field {
        label: if PLACE == 0 { "vary" } else { "and" },
        hint: if PLACE == 0 {
            "learners, folds, seeds and features; or SETTING=A,B"
        } else {
            "nothing else"
        },
        choices: |_| SUGGESTIONS.map(String::from).into(),
        is_typed: true,
        is_shown: |texts| {
            PLACE == 0 || texts[PLACE.max(1) - 1..AXES].iter().any(|text| !text.is_empty())
        },
    }
}

static FIELDS: [Field; AXES + 3] = [
    axis::<0>(),
    axis::<1>(),
    axis::<2>(),
    axis::<3>(),
    axis::<4>(),
    axis::<5>(),
    Field::typed("shuffles", "placebos: 10, or none if you name what to vary"),
    Field {
        choices: |app| [&[String::new()], &app.sweep.about.features[..]].concat(),
        ..Field::typed("placebo", "an outcome that the treatment cannot have moved")
    },
    Field {
        choices: |_| vec![HERE.into(), ELSEWHERE.into()],
        is_typed: false,
        ..Field::typed("where", "")
    },
];

static FORM: Template = Template {
    title: "Sweep the run",
    fields: &FIELDS,
    notes,
    submit: |app, texts| {
        app.sweep.asked = read(app, texts)?.0;
        match texts[AXES + 2] {
            HERE => start(app, StartOptions::default()),
            _ => placement::ask_where(app, &WHERE),
        }
        Ok(())
    },
};

static WHERE: Template = Template {
    title: "Start the sweep",
    fields: &placement::FIELDS,
    notes: |app, texts| {
        let own = app.sweep.asked.arguments(&app.sweep.run);
        placement::notes(app, texts, |options| [own, options.arguments()].concat())
    },
    submit: |app, texts| placement::read(app, texts).map(|options| start(app, options)),
};

/// The run under the Runs tab's cursor, and elsewhere the one that is shown.
fn subject(app: &App) -> Option<(&String, &Spec, &Description, Option<&Sweep>)> {
    let (id, spec, about, sweep) = if runs::is_shown(app) {
        let card = runs::current(app)?;
        (&card.id, card.spec.as_ref()?, &card.description, &card.sweep)
    } else {
        app.run.ready().map(|run| (&run.id, &run.spec, &run.description, &run.plan.sweep))?
    };
    spec.study.is_none().then_some((id, spec, about, sweep.as_ref().map(|own| &own.asked)))
}

fn open(app: &mut App) {
    let Some((run, spec, about, asked)) = subject(app) else { return };
    let asked = asked.cloned().unwrap_or_default();
    let axes = (0..AXES).map(|at| asked.vary.get(at).cloned().unwrap_or_default());
    let shuffles = asked.shuffles.map_or_default(|count| count.to_string());
    let texts =
        Vec::from_iter(axes.chain([shuffles, asked.placebo_outcomes.join(","), HERE.into()]));
    app.sweep = Draft { run: run.clone(), spec: spec.clone(), about: about.clone(), asked };
    app.overlay = Some(Overlay::form(&FORM, texts));
}

/// With the fits that it comes to.
fn read(app: &App, texts: &[&str]) -> Result<(Sweep, Vec<Variant>)> {
    let given = |texts: &[&str]| {
        texts.iter().filter(|text| !text.is_empty()).map(|&text| text.into()).collect()
    };
    let shuffles = match (texts[AXES], texts[AXES].parse()) {
        ("", _) => None,
        (_, Ok(count)) => Some(count),
        _ => refuse!("shuffles takes a whole number"),
    };
    let (vary, placebo_outcomes) = (given(&texts[..AXES]), given(&texts[AXES + 1..][..1]));
    let (asked, Draft { spec, about, .. }) =
        (Sweep { vary, shuffles, placebo_outcomes }, &app.sweep);
    let (_, variants) = asked.variants(spec, (&spec.check()?, about))?;
    Ok((asked, variants))
}

fn notes(app: &App, texts: &[&str]) -> Vec<Text> {
    let hint = muted(
        "Any setting can vary, and the arrows offer some. exclude=each leaves out each feature in turn.",
    );
    let Ok((asked, variants)) = read(app, texts) else { return vec![hint] };
    let fits = variants.iter().filter(|own| matches!(own, Variant::Choices(_))).count();
    let shuffles = match variants.len() - fits {
        0 => String::new(),
        count => format!(", and {}", counted(count, "shuffle")),
    };
    let command = shell_line(command_line(asked.arguments(&app.sweep.run)));
    vec![
        hint,
        plain(format!("{} of run {}{shuffles}.", counted(fits, "fit"), app.sweep.run)),
        command,
    ]
}

/// The run stays on screen until the sweep has passed its checks.
fn start(app: &mut App, options: StartOptions) {
    app.emit(Work::Sweep(app.sweep.run.clone(), app.sweep.asked.clone(), options));
    app.tab = &tabs::FIT;
    app.say("Checking each fit of the sweep…");
}
