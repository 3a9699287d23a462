//! A table, events and results that no learner made, so that the screens depend on none.

use crate::design::{Description, Levels};
use crate::event::*;
use crate::finding::{Kind, Residue};
use crate::infer::*;
use crate::numeric::Histogram;
use crate::runs::Status;
use crate::spec::{Penalty, Spec, Study};
use crate::tui::state::{OpenTable, RunCard, RunView};

pub const COLUMNS: [&str; 6] = ["recovery", "drug", "age", "weight", "ward", "年齢層"];

/// Evenly spread over −1 to 1, in an order that looks random.
fn wobble(index: usize) -> f64 {
    (index * index * 7919 + index * 104_729).rem_euclid(1009) as f64 / 504.0 - 1.0
}

fn bell(index: usize) -> f64 {
    (0..3).map(|part| wobble(3 * index + part)).sum()
}

pub fn table(names: &[&str]) -> OpenTable {
    let cell = |row: usize, column: usize| match column % 6 {
        1 => (row % 3 % 2).to_string(),
        3 if row % 10 == 4 => String::new(),
        4 => ["east", "west", "no\x1b[2Jrth"][row % 3].into(),
        5 => ["若い", "高齢"][row % 2].into(),
        _ => format!("{:.1}", 50.0 + 10.0 * bell(row + 300 * column)),
    };
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("clinic.csv");
    let mut writer = csv::Writer::from_path(&file).unwrap();
    writer.write_record(names).unwrap();
    for row in 0..60 {
        writer.write_record((0..names.len()).map(|column| cell(row, column))).unwrap();
    }
    writer.flush().unwrap();
    let table = crate::data::open(&crate::spec::DataSpec { file, ..Default::default() }).unwrap();
    OpenTable::new(table)
}

pub fn description() -> Description {
    Description {
        table: "clinic.csv".into(),
        outcome: "recovery".into(),
        treatment: "drug".into(),
        features: COLUMNS[2..].iter().map(|name| name.to_string()).collect(),
        rows: 4000,
        treatment_levels: Some(Levels { zero: "0".into(), one: "1".into() }),
        findings: vec![Kind::GapsFilled.note().about(["weight"])],
        ..Description::default()
    }
}

fn spec() -> Spec {
    let data =
        "file = '/data/clinic.csv'\noutcome = 'recovery'\ntreatment = 'drug'\ngroups = 'ward'";
    Spec::from_toml(&format!("[data]\n{data}\n[method]\nrepeats = 3")).unwrap()
}

fn view(spec: Spec, events: impl IntoIterator<Item = Event>) -> RunView {
    let plan = spec.check().unwrap();
    let mut state = RunState::new(&plan);
    events.into_iter().for_each(|event| state.apply(event));
    RunView {
        id: "7".into(),
        name: None,
        plan,
        versions: vec!["0.1.0".into()],
        spec,
        description: description(),
        status: if state.is_done() { Status::Done } else { Status::Running },
        state,
        elapsed: 12.0,
        seconds_left: Some(80.0),
        troubles: Vec::new(),
        placement: Default::default(),
        jobs: None,
        answers: Vec::new(),
    }
}

fn estimate(theta: f64) -> Estimate {
    Estimate::new(theta, 1.25)
}

pub fn training() -> Vec<Event> {
    let mut events = vec![Event::Progress { repeat: 0, stage: Stage::Pilot, done: 0.0 }];
    for (epoch, fold) in (1..=40).flat_map(|epoch| (0..5).map(move |fold| (epoch, fold))) {
        let (early, late) = (4.0 / (3.0 + epoch as f32), epoch as f32 / 1000.0);
        let losses = |drift: f32| Losses {
            treatment: 0.8 + early / 5.0 + drift,
            outcome: 0.6 + early / 2.0 + drift,
            penalty: 0.1 + early / 9.0,
        };
        let (train, validation) = (losses(-late), losses(2.0 * late));
        events.push(Event::Epoch(Epoch {
            repeat: 0,
            fold,
            stage: Stage::Pilot,
            gamma: 0.0,
            epoch,
            best: epoch.min(25),
            train,
            validation,
        }));
        let uv = 160.0 * (8.0 + 9.0 * f64::from(early) + 2.0 * wobble(fold));
        let sums = FoldSums {
            a: -160.0,
            b: uv,
            squares: 2e5,
            vv: 160.0,
            uv,
            uu: 9e5,
            dd: 190.0,
            yy: 13e5,
        };
        events.push(Event::Clock(0.3 * f64::from(epoch)));
        events.push(Event::Fold { repeat: 0, fold, sums });
    }
    let learners = [("networks", 0.4), ("lasso", 1.0), ("boost", 0.7)];
    events.extend(learners.map(|(name, done)| Event::Learner {
        repeat: 0,
        name: name.into(),
        done,
    }));
    events.push(Event::Progress { repeat: 0, stage: Stage::Pilot, done: 0.6 });
    events.push(provisional(8.6, Standing::Learning));
    events.push(Event::Leftover { repeat: 0, bias: Estimate::new(0.7, 0.2) });
    events
}

/// The lasso has learned both nuisances, and the trees only the first.
pub fn provisional(theta: f64, standing: Standing) -> Event {
    let member = |(name, weights, r2): (&str, [f64; 2], [f64; 2])| MemberFit {
        name: name.into(),
        weights: weights.into(),
        r2: r2.into(),
        alone: (r2[1] > 0.0).then(|| estimate(theta + weights[0])),
    };
    let members = [
        ("networks", [0.1, 0.7], [0.14, 0.31]),
        ("lasso", [0.0, 0.3], [0.1, 0.25]),
        ("boost", [0.9, 0.0], [0.18, 0.0]),
    ];
    Event::Provisional(Box::new(Provisional {
        repeat: 0,
        estimate: estimate(theta),
        standing,
        nuisances: vec!["treatment".into(), "outcome".into()],
        members: members.map(member).into(),
    }))
}

pub fn point(gamma: f64) -> GammaPoint {
    let quality = Quality {
        r2_outcome: 0.3 - gamma / 100.0,
        r2_treatment: 0.15 - gamma / 500.0,
        correlation: 0.07,
    };
    let (networks, stack) =
        (estimate(8.6 / (1.0 + gamma / 3.0)), Some(estimate(8.5 - gamma / 10.0)));
    GammaPoint {
        gamma,
        penalty: Penalty::Errors,
        networks,
        stack,
        quality,
        score: 1.0 + gamma * (gamma - 0.6) / 900.0,
        leftover: Some(Estimate::new(networks.theta - 7.9, 0.2)),
        stack_leftover: stack.map(|own| Estimate::new(own.theta - 7.9, 0.2)),
        moved_folds: Some(5),
    }
}

fn diagnostics() -> Diagnostics {
    let spread = |centre: f64, width: f64, low, high| {
        Histogram::new((0..2000).map(|i| centre + width * bell(i)), low, high, 40)
    };
    Diagnostics {
        scatter: (0..600).map(|i| [0.3 * bell(i), 2.5 * bell(i) + 5.0 * bell(i + 700)]).collect(),
        slope: 8.5,
        treatment_residuals: spread(0.0, 0.3, -1.0, 1.0),
        outcome_residuals: spread(0.0, 6.0, -20.0, 20.0),
        overlap: Some(Overlap {
            control: spread(0.35, 0.1, 0.0, 1.0),
            treated: spread(0.55, 0.13, 0.0, 1.0),
            clipped: 3,
            clip: None,
        }),
        influential: (1..6)
            .map(|i| Influence {
                file_row: 37 * i,
                shift: -0.4 / i as f64,
                variance_share: 0.1 / i as f64,
            })
            .collect(),
    }
}

pub fn result() -> Vec<Event> {
    let quality = point(0.0).quality;
    let group = |(label, theta): (&str, f64)| JointEstimate {
        label: label.into(),
        rows: 1333,
        estimate: estimate(theta),
        joint_band: [theta - 3.2, theta + 3.2],
        p_adjusted: None,
    };
    let member = |(name, weight): (&str, f64)| MemberFit {
        name: name.into(),
        weights: vec![weight, (1.0 - weight) / 2.0],
        r2: vec![0.1 + weight / 10.0, 0.3 - weight / 10.0],
        alone: Some(estimate(7.0 + 3.0 * weight)),
    };
    let analysis = Analysis {
        estimate: estimate(8.47),
        rows: 4000,
        folds: (0..5)
            .map(|fold| FoldFit {
                rows: 800,
                estimate: Some(estimate(8.5 + wobble(fold))),
                quality,
            })
            .collect(),
        groups: vec![GroupEffects {
            effects: [("east", 2.5), ("west", 9.0), ("north", 13.0)].map(group).into(),
            equality_p_value: 0.004,
            ..GroupEffects::default()
        }],
        sensitivity: Some(Sensitivity { sigma2: 2900.0, nu2: 5.0, robustness_value: 0.068 }),
        diagnostics: diagnostics(),
        findings: vec![
            Kind::EffectByPropensity.check(true).remedy("groups", ""),
            Kind::SoundResiduals.check(true),
            Kind::Leftover { bias: 0.6, se: 0.2, residue: Residue::Coordinated }
                .check(true)
                .about(["age"])
                .remedy("leftover", "correct"),
            Kind::Overlap { lone: 0.01, treated_only: false, weighted: false }.check(true),
            Kind::Influence { one_row: false, share: 0.6, weighted: false, positive: true }
                .check(false)
                .remedy("derive", ""),
            Kind::FoldAgreement { p: 0.4 }.check(true).remedy("repeats", ""),
        ],
        ..Analysis::default()
    };
    let fit = FitResult {
        varying: None,
        level: 0.95,
        analysis,
        gamma: Some(ChosenGamma {
            value: 0.3,
            penalty: Penalty::Errors,
            tuned: true,
            by_meter: true,
        }),
        gamma_path: [0.0, 0.1, 0.3, 1.0, 3.0, 10.0].map(point).into(),
        plain: estimate(8.5),
        leftover: Some(Leftover {
            bias: Estimate::new(0.6, 0.2),
            corrected: estimate(7.9),
            found: true,
            applied: false,
            allowance: 0.1,
            missed: false,
            features: vec![("age".into(), 0.7), ("weight".into(), 0.3)],
        }),
        ols: Some(estimate(5.2)),
        raw_gap: estimate(18.9),
        nuisances: vec!["treatment".into(), "outcome".into()],
        members: [("networks", 0.6), ("lasso", 0.0), ("boost", 0.4)].map(member).into(),
        ..FitResult::default()
    };
    let repeats = (0..3)
        .map(|repeat| Event::RepeatDone { repeat, estimate: estimate(8.2 + repeat as f64 / 4.0) });
    let benchmark = Benchmark {
        feature: "age".into(),
        c_y: 0.11,
        c_d: 0.02,
        without: estimate(11.0),
        interval: None,
    };
    repeats.chain([Event::Benchmark(benchmark), Event::Fitted(Box::new(fit))]).collect()
}

pub fn running() -> RunView {
    view(spec(), training())
}

pub fn finished() -> RunView {
    view(spec(), training().into_iter().chain(result()))
}

pub fn trials() -> Vec<Event> {
    let fit = |bias: f64, index: usize| TrialFit {
        estimate: Estimate::new(1.0 + bias + bell(index) / 10.0, 0.1),
        terms: Some(BiasTerms { correlated_errors: bias + 0.02, shrinkage: -0.02 }),
    };
    let trial = |index| Trial {
        index,
        truth: 1.0,
        dml: fit(0.15, index),
        cdml: fit(0.03, index + 90),
        gamma: Some((index % 2) as f64),
    };
    (0..80).map(trial).map(Event::Trial).collect()
}

pub fn study() -> RunView {
    let spec = Spec::new(Default::default(), Default::default(), Some(Study::default()));
    let mut run = view(spec, trials());
    run.plan.gammas = run.plan.penalty.grid().into();
    run
}

pub fn cards() -> Vec<RunCard> {
    let card = |(id, status, method): (u64, Status, &str)| {
        let mut spec = spec();
        spec.method = toml::from_str(method).unwrap();
        RunCard {
            id: id.to_string(),
            name: (id == 5).then(|| "baseline".into()),
            note: (id == 6).then(|| "for the appendix".into()),
            spec: Some(spec),
            sweep: None,
            description: description(),
            progress: 0.4,
            estimate: Some(estimate(3.0 + id as f64)),
            ignores_gamma: id == 5,
            is_early: false,
            status,
            bytes: 400_000 * id,
            created: format!("2026-03-0{id} 09:30"),
        }
    };
    [
        (7, Status::Running, ""),
        (6, Status::Done, "learner = 'lasso'"),
        (5, Status::Done, "folds = 10"),
        (4, Status::Stopped, ""),
    ]
    .map(card)
    .into()
}
