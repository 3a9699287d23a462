//! The form that says where a run's work is done: on this machine, or on a Slurm cluster.

use crate::error::{Result, refuse};
use crate::report::{bytes, count};
use crate::runs::{Partition, Placement, Run, SlurmOptions, Status};
use crate::spec::command_line;
use crate::tui::look::Ink;
use crate::tui::overlays::{Field, Overlay, Template};
use crate::tui::state::{Action, App, Control, Load, Work};
use crate::tui::widgets::{Text, muted, plain};
use crate::tui::words::{refusal, shell_line};
use crate::words::typed;

const HERE: &str = "this machine";
const SLURM: &str = "Slurm";
const MOST_PARTITIONS: usize = 4;

/// How the next run is started. None of it changes its numbers.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StartOptions {
    pub placement: Placement,
    /// For one run only.
    pub name: Option<String>,
}

impl StartOptions {
    pub fn arguments(&self) -> Vec<String> {
        let name = self.name.iter().map(|name| format!("--name={name}"));
        self.placement.arguments().into_iter().chain(name).collect()
    }
}

pub const START_WHERE: Action =
    Action::new("W", "Slurm", "Start on Slurm, or with a name or a number of cores", |app| {
        ask_where(app, &START)
    })
    .in_footer(|app| app.has_slurm);

pub const RESUME_WHERE: Action =
    Action::new("W", "resume on", "Resume elsewhere, or with more time or memory", |app| {
        if let Some(run) = app.run.ready() {
            open(app, &RESUME, run.placement.clone());
        }
    })
    .when(|app| {
        app.run.ready().is_some_and(|run| !run.status.is_live() && run.status != Status::Done)
    })
    .in_footer(|app| app.has_slurm);

const fn for_slurm(label: &'static str, hint: &'static str) -> Field {
    Field { is_shown: |texts| texts[0] == SLURM, ..Field::typed(label, hint) }
}

pub static FIELDS: [Field; 9] = [
    Field {
        choices: |_| vec![HERE.into(), SLURM.into()],
        is_typed: false,
        ..Field::typed("where", "")
    },
    Field {
        choices: |app| {
            let names = app.partitions.ready().into_iter().flatten().map(|own| own.name.clone());
            [String::new()].into_iter().chain(names).collect()
        },
        ..for_slurm("partition", "the cluster's default; the arrows list the others")
    },
    for_slurm("time", "the partition's limit, or such as 2:00:00"),
    for_slurm("memory", "the partition's default, or such as 8G"),
    Field::typed("cores", "all that there are, or that each job gets"),
    for_slurm("account", "your default"),
    for_slurm("jobs", "one for each repeat, or at most this many"),
    for_slurm("sbatch", "other options, such as --qos=long"),
    Field::typed("name", "none; commands take it in place of the number"),
];

static START: Template = Template {
    title: "Start the run",
    fields: &FIELDS,
    notes: |app, texts| {
        notes(app, texts, |options| [app.spec.arguments(), options.arguments()].concat())
    },
    submit: |app, texts| {
        app.start_options = read(app, texts)?;
        // A refusal may have been for this machine's memory, and is then about to lapse.
        match app.can_start() {
            true => app.start(),
            false => app.say("That holds for the next run, once it can start."),
        }
        Ok(())
    },
};

/// A run has its name already.
static RESUME: Template = Template {
    title: "Resume the run",
    fields: FIELDS.split_last().unwrap().1,
    notes: |app, texts| {
        let id = app.run.ready().map_or_default(|run| run.id.clone());
        notes(app, texts, |options| {
            let place = options.placement.slurm.is_none().then(|| "--local".into());
            ["resume".into(), id].into_iter().chain(place).chain(options.arguments()).collect()
        })
    },
    submit: |app, texts| {
        let placement = read(app, texts)?.placement;
        if let Some(run) = app.run.ready() {
            app.emit(Work::Control(run.id.clone(), Control::ResumeOn(placement)));
        }
        Ok(())
    },
};

/// For a new run.
pub fn ask_where(app: &mut App, template: &'static Template) {
    let mut placement = app.start_options.placement.clone();
    // Whoever opens it on a cluster most likely wants the cluster.
    if app.has_slurm && placement == Placement::default() {
        placement.slurm = Some(SlurmOptions::default());
    }
    open(app, template, placement);
}

fn open(app: &mut App, template: &'static Template, Placement { threads, slurm, .. }: Placement) {
    let place = if slurm.is_some() { SLURM } else { HERE };
    let options = slurm.unwrap_or_default();
    let (named, others) = options.parts();
    let [partition, account, time, memory] = named.map(|text| text.unwrap_or_default().to_owned());
    let [cores, jobs] =
        [threads, options.jobs].map(|count| count.map_or_default(|own| own.to_string()));
    let others = others.into_iter().map(typed).collect::<Vec<_>>().join(" ");
    let name = app.start_options.name.clone().unwrap_or_default();
    let texts = [place.into(), partition, time, memory, cores, account, jobs, others, name];
    app.overlay = Some(Overlay::form(template, texts.into_iter().take(template.fields.len())));
    app.partitions = Load::Pending;
    app.emit(Work::Partitions);
}

pub fn read(app: &App, texts: &[&str]) -> Result<StartOptions> {
    let given = |at: usize| texts.get(at).copied().filter(|text| !text.is_empty());
    let number = |at: usize, most: usize| match given(at).map(str::parse) {
        None => Ok(None),
        Some(Ok(count)) if (1..=most).contains(&count) => Ok(Some(count)),
        _ => refuse!("{} takes a whole number from 1 to {}", FIELDS[at].label, count(most)),
    };
    let slurm = || {
        if !app.has_slurm {
            refuse!("Slurm's sbatch is not on PATH: use the cluster's login node");
        }
        let Some(others) = shlex::split(texts[7]) else {
            refuse!("sbatch has a quote that is not closed")
        };
        SlurmOptions::new([1, 5, 2, 3].map(given), &others, number(6, 1_000_000)?)
    };
    let placement = Placement {
        threads: number(4, Placement::MOST_THREADS)?,
        urgent: false,
        slurm: (texts[0] == SLURM).then(slurm).transpose()?,
    };
    Ok(StartOptions {
        placement,
        name: given(8).map(Run::check_name).transpose()?.map(String::from),
    })
}

/// The state of the queue, and the same as a command.
pub fn notes(
    app: &App,
    texts: &[&str],
    arguments: impl FnOnce(StartOptions) -> Vec<String>,
) -> Vec<Text> {
    let mut notes = match &app.partitions {
        _ if texts[0] != SLURM => Vec::new(),
        Load::Ready(all) => {
            let is_chosen =
                |own: &Partition| own.name == texts[1] || (own.is_default && texts[1].is_empty());
            let mut all = Vec::from_iter(all);
            all.sort_by_key(|own| (!is_chosen(own), std::cmp::Reverse(own.idle_cores)));
            all.into_iter().take(MOST_PARTITIONS).map(|own| describe(own, is_chosen(own))).collect()
        }
        Load::Failed(error) => vec![refusal(error)],
        Load::Absent | Load::Pending => vec![muted("Asking Slurm for its partitions…")],
    };
    notes.extend(read(app, texts).ok().map(|own| shell_line(command_line(arguments(own)))));
    notes
}

fn describe(partition: &Partition, is_chosen: bool) -> Text {
    let Partition { name, idle_cores, cores, waiting, time_limit, .. } = partition;
    let facts = [
        (!partition.is_up).then(|| Ink::Bad.of("not up")),
        Some(plain(format!("{} of {} cores idle", count(*idle_cores), count(*cores)))),
        Some(plain(format!("{} waiting", count(*waiting)))),
        Some(muted(format!("time {time_limit}"))),
        partition.megabytes.map(|size| muted(format!("{} a node", bytes(size << 20)))),
    ];
    let name = if is_chosen { Ink::Accent.of(name).bold() } else { plain(name) };
    name + muted(": ") + Text::join(facts.into_iter().flatten(), ", ")
}
