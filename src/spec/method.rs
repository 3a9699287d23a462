//! The estimator's settings, before they are checked.

use std::path::PathBuf;

use super::Spec;
use super::setting::Section::{Estimate, Networks};
use super::setting::{Setting, settings};
use super::value::choice;
use crate::design::MOST_FOLDS;

choice! {
    /// What θ means.
    Model {
        /// one slope, for any treatment (partially linear)
        #[default]
        Plr,
        /// the average effect of a binary treatment
        Ate,
        /// its average effect on the treated
        Att,
        /// one slope, from instruments
        Pliv,
        /// the effect on those whom a binary instrument moves
        Late,
        /// the effect on the treated over time (difference in differences)
        Did,
        /// the mean outcome at each dose of a continuous treatment
        Dose,
    }
}

choice! {
    /// Whom a difference in differences compares the treated with.
    Comparison {
        /// the units that are never treated
        #[default]
        Never,
        /// those, and the units that are treated later
        NotYet,
    }
}

choice! {
    /// What the periods before a treatment are measured from.
    Base {
        /// the period before each
        #[default]
        Varying,
        /// the last untreated period, as those after it are
        Universal,
    }
}

choice! {
    /// What predicts the treatment and the outcome from the features.
    Learner {
        /// the networks and other learners, weighted by their error
        #[default]
        Stack,
        /// the coordinated networks alone
        Net,
        /// least squares, and logit for propensities
        Linear,
        /// the cross-validated lasso
        Lasso,
        /// a random forest
        Forest,
        /// boosted trees
        Boost,
        /// the predictions of --nuisances alone, which is then the default
        Supplied,
    }
}

choice! {
    /// What γ multiplies, given the residuals v of the treatment and u of the outcome.
    Penalty {
        /// |mean(vu)|, as in the authors' code
        #[default]
        Covariance,
        /// mean|vu|, as in the paper's slides
        Product,
        /// |mean(v(u − θv))| at the corrected θ: the covariance of the two networks' errors
        Errors,
    }
}

choice! {
    /// What to do about the bias that the learners' correlated errors leave.
    OnLeftover {
        /// remove it where the meter finds it
        Correct,
        /// report it, and leave the estimate alone
        Measure,
        /// do not look, which is quickest
        #[default]
        Ignore,
    }
}

choice! {
    /// How standard errors and intervals are computed.
    Errors {
        /// corrected for small samples, rare treatments and weak or many instruments
        #[default]
        Jackknife,
        /// uncorrected, as other packages give them
        Plain,
    }
}

choice! {
    /// A named bundle of settings.
    Preset {
        /// that of Fingerhut, Sesia and Romano (2022): small networks, one split
        #[default]
        Paper,
    }
}

choice! {
    /// The networks' non-linearity.
    Activation {
        /// ReLU with its corner rounded: (x + 1)²/4 between −1 and 1
        #[default]
        Smooth,
        /// max(x, 0)
        Relu,
        /// max(x, x/100)
        LeakyRelu,
    }
}

impl Model {
    pub(crate) fn is_instrumented(self) -> bool {
        matches!(self, Self::Pliv | Self::Late)
    }

    pub(crate) fn has_benchmarks(self) -> bool {
        matches!(self, Self::Plr | Self::Ate | Self::Att)
    }
}

impl Learner {
    pub(crate) fn has_networks(self) -> bool {
        matches!(self, Self::Stack | Self::Net)
    }
}

settings! {
    /// How to estimate. Each field is named after its `cdml fit` flag, and `None` means the default.
    #[derive(Default)]
    Method at method {
        /// The networks' own settings.
        pub net: NetSettings,
    }

    /// What θ means: the effect to estimate
    model: Model => under(Estimate, "MODEL").idle_if(under_preset);
    /// What predicts the treatment and the outcome from the features
    learner: Option<Learner> = Learner::Stack => under(Estimate, "LEARNER")
        .idle_if(|spec| under_preset(spec).filter(|_| spec.method.learner != Some(Learner::Net)));
    /// Held-out predictions made elsewhere, in the columns that --predictions writes: used alone, or
    /// among the others with --learner stack
    nuisances: Option<PathBuf> => under(Estimate, "FILE").unset("none")
        .like("a file, such as held-out.csv").idle_if(without_room);
    /// What to do about the bias that the learners' correlated errors leave; auto corrects the stack,
    /// and measures any other learner
    leftover: Option<OnLeftover> => under(Estimate, "ACTION").unset("auto").idle_if(without_meter);
    /// How hard residuals are pushed to be uncorrelated: one value fixes γ, and several are a grid
    /// to tune over, as auto's 0,1,3,10,30 is
    gamma: Option<Vec<f64>> => under(Networks, "auto|G[,G...]").unset("auto")
        .between(0.0, MOST_GAMMA).like("from 0, such as 1 or 0,0.3,3").idle_if(without_gamma);
    /// What γ multiplies, given the residuals v of the treatment and u of the outcome; auto is
    /// errors for the auto γ, and covariance for one that is given
    penalty: Option<Penalty> => under(Networks, "PENALTY").unset("auto").idle_if(without_gamma);
    /// Cross-fitting folds: each row is predicted by learners that were trained on the others
    folds: Option<usize> = 5 => under(Estimate, "K").between(2.0, MOST_FOLDS as f64)
        .idle_if(under_preset);
    /// Splits into folds, whose median is reported; more of them take luck out of the result
    repeats: Option<usize> = 1 => under(Estimate, "R").between(1.0, 1000.0);
    /// Decides every random choice, so that a run can be repeated exactly
    seed: u64 => under(Estimate, "S").like("a whole number");
    /// For ate, att, late and did: keep propensities this far from 0 and 1; auto is 0.01, or less for a
    /// rare treatment, and 0 turns it off
    clip: Option<f64> => under(Estimate, "P").unset("auto").between(0.0, 0.4);
    /// Use only the rows whose propensities are at least this far from 0 and 1, such as 0.1, and say
    /// who they are
    trim: Option<f64> => under(Estimate, "P").unset("none").between(0.001, 0.4).idle_if(without_overlap);
    /// How standard errors and intervals are computed
    errors: Option<Errors> = Errors::Jackknife => under(Estimate, "ERRORS");
    /// The confidence level of every interval, as a share or a percentage
    level: Option<f64> = 0.95 => under(Estimate, "L").between(0.5, 0.9999);
    /// Features to leave out in turn, as yardsticks for an unobserved confounder
    benchmark: Vec<String> => under(Estimate, "A,B").unset("none").like("features, such as age,inc")
        .idle_if(without_refits);
    /// Who benefits: give each row a held-out effect, test whether it varies, and find whom to treat
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    varying: bool => under(Estimate, "yes|no").idle_if(without_row_effects);
    /// For --varying: what it costs to treat a row, in the outcome's units
    cost: Option<f64> => under(Estimate, "C").unset("0").like("a number, such as 2.5")
        .idle_if(without_cost);
    /// For --varying: the largest share of the rows that can be treated
    budget: Option<f64> => under(Estimate, "SHARE").unset("none").between(0.001, 1.0)
        .idle_if(without_rule);
    /// For did: whom the treated are compared with
    comparison: Option<Comparison> = Comparison::Never => under(Estimate, "UNITS").idle_if(without_periods);
    /// For did: the periods before its treatment in which a unit may already respond
    anticipation: Option<usize> = 0 => under(Estimate, "K").between(0.0, 100.0).idle_if(without_periods);
    /// For did: what the periods before a treatment are measured from
    base: Option<Base> = Base::Varying => under(Estimate, "BASE").idle_if(without_periods);
    /// A set-up that replaces the defaults
    preset: Option<Preset> => under(Estimate, "PRESET").unset("none");
}

settings! {
    /// Network settings. `None` means the default, or a value that follows the table's size.
    #[derive(Default)]
    NetSettings at method.net {}

    /// The widths of the hidden layers
    layers: Option<Vec<usize>> = vec![32, 32] => network("W,W").between(1.0, 2048.0)
        .like("up to 8 widths, such as 32,32");
    /// The non-linearity after each hidden layer
    activation: Option<Activation> = Activation::Smooth => network("ACTIVATION");
    /// The learning rate; lower it if the loss curves jump about
    rate: Option<f64> = 0.015 => network("RATE").between(1e-6, 10.0);
    /// The most passes over the training rows
    epochs: Option<usize> = 500 => network("N").between(1.0, 1e7);
    /// Epochs without a gain on the validation rows before training stops
    patience: Option<usize> => network("N").between(1.0, 1e7);
    /// Rows in each training step; each auto follows the table's size
    batch_size: Option<usize> => network("N").between(2.0, 65_536.0);
    /// Pulls the weights toward zero, against overfitting
    weight_decay: Option<f64> => network("DECAY").between(0.0, 100.0);
}

pub(super) const MOST_GAMMA: f64 = 1e6;

impl Method {
    pub(crate) fn chosen_learner(&self) -> Learner {
        let is_supplied = self.learner.is_none() && self.nuisances.is_some();
        if is_supplied { Learner::Supplied } else { self.learner() }
    }
}

impl Setting {
    const fn network(self, placeholder: &'static str) -> Self {
        self.under(Networks, placeholder).unset("auto").idle_if(without_networks)
    }
}

fn under_preset(spec: &Spec) -> Option<String> {
    let preset = spec.method.preset?;
    Some(format!("--preset {preset} fixes the model, the learner and the split"))
}

fn without_periods(spec: &Spec) -> Option<String> {
    let model = spec.method.model;
    (model != Model::Did).then(|| format!("only --model did compares periods, and this is {model}"))
}

fn without_row_effects(spec: &Spec) -> Option<String> {
    match spec.method.model {
        _ if spec.study.is_some() => Some("a study judges the overall effect alone".into()),
        Model::Plr | Model::Ate | Model::Att => under_preset(spec),
        model => {
            Some(format!("each row's effect takes --model plr, ate or att, and this is {model}"))
        }
    }
}

fn without_rule(spec: &Spec) -> Option<String> {
    (!spec.method.varying).then(|| "a rule for whom to treat comes only with --varying".into())
}

fn without_cost(spec: &Spec) -> Option<String> {
    let either = || "a rule is for a cost or for a --budget, and not for both".into();
    without_rule(spec).or(spec.method.budget.map(|_| either()))
}

fn without_networks(spec: &Spec) -> Option<String> {
    let learner = spec.method.chosen_learner();
    (!learner.has_networks()).then(|| format!("--learner {learner} has no networks"))
}

pub(super) fn without_gamma(spec: &Spec) -> Option<String> {
    match (spec.method.model, spec.method.chosen_learner()) {
        _ if spec.method.trim.is_some() => {
            Some("γ is tuned on all rows, and --trim drops some".into())
        }
        (Model::Plr, learner) if learner.has_networks() => None,
        (Model::Plr, learner) => {
            Some(format!("γ coordinates networks, and --learner {learner} has none"))
        }
        (model, _) => Some(format!("γ belongs to --model plr, not to {model}")),
    }
}

pub(super) fn without_meter(spec: &Spec) -> Option<String> {
    (spec.method.model == Model::Did).then(|| "--model did has no meter of leftover bias".into())
}

fn without_overlap(spec: &Spec) -> Option<String> {
    match spec.method.model {
        _ if spec.study.is_some() => Some("a study's true effect is that on all its rows".into()),
        Model::Plr | Model::Ate | Model::Att | Model::Late => under_preset(spec),
        model => {
            Some(format!("--trim works with --model plr, ate, att and late, not with {model}"))
        }
    }
}

fn without_room(spec: &Spec) -> Option<String> {
    match spec.method.learner() {
        _ if spec.study.is_some() => Some("a study draws rows that no file has predicted".into()),
        _ if spec.method.model == Model::Did => {
            Some("--model did chooses what to learn from the rows themselves".into())
        }
        Learner::Stack | Learner::Supplied => under_preset(spec),
        _ => Some("supplied predictions stand alone, or join --learner stack".into()),
    }
}

fn without_refits(spec: &Spec) -> Option<String> {
    if spec.method.nuisances.is_some() {
        return Some(
            "the predictions of --nuisances cannot be made again without a feature".into(),
        );
    }
    if spec.method.trim.is_some() {
        return Some("a fit without a feature would --trim other rows".into());
    }
    let model = spec.method.model;
    (!model.has_benchmarks())
        .then(|| format!("--benchmark works with --model plr, ate and att, not with {model}"))
}
