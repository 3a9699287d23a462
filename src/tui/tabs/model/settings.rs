//! Every setting that is not a column's role: its default, its range, and how to read and write it.

use std::convert::identity;
use std::fmt::Display;
use std::str::FromStr;

use strum::VariantArray;

use crate::error::{Error, Result};
use crate::spec::{
    Activation, Learner, Model, Penalty, Preset, Spec, Study, StudyDesign, with_commas,
};

pub struct Setting {
    /// The flag's name.
    pub name: &'static str,
    pub default: &'static str,
    pub values: Values,
    pub about: &'static str,
    /// False where the other settings leave it no meaning.
    pub applies: fn(&Spec) -> bool,
    pub field: Field,
}

pub enum Values {
    OneOf(fn() -> Vec<String>),
    /// The lowest and the highest number.
    Between(&'static str, &'static str),
    Like(&'static str),
}

/// The empty text stands for the default.
pub struct Field {
    pub get: fn(&Spec) -> String,
    pub set: fn(&mut Spec, &str) -> Result<()>,
}

macro_rules! optional {
    ($($path:ident).+) => {
        Field {
            get: |spec| show(spec.$($path).+.as_ref()),
            set: |spec, text| read(text).map(|value| spec.$($path).+ = value),
        }
    };
}

macro_rules! required {
    ($($path:ident).+) => {
        Field {
            get: |spec| show(Some(spec.$($path).+).filter(|&own| own != Spec::default().$($path).+)),
            set: |spec, text| read(text).map(|value| spec.$($path).+ = value.unwrap_or_default()),
        }
    };
}

macro_rules! list {
    ($($path:ident).+) => {
        Field {
            get: |spec| spec.$($path).+.as_deref().map(with_commas).unwrap_or_default(),
            set: |spec, text| read_list(text).map(|values| spec.$($path).+ = values),
        }
    };
}

macro_rules! of_study {
    ($field:ident, $get:expr, $set:expr) => {
        Field {
            get: |spec| show(spec.study.as_ref().and_then(|study| $get(study.$field))),
            set: |spec, text| {
                read(text)
                    .map(|value| spec.study.iter_mut().for_each(|study| study.$field = $set(value)))
            },
        }
    };
}

const fn setting(
    name: &'static str,
    default: &'static str,
    values: Values,
    about: &'static str,
    field: Field,
) -> Setting {
    Setting { name, default, values, about, applies: |_| true, field }
}

impl Setting {
    const fn only(self, applies: fn(&Spec) -> bool) -> Self {
        Self { applies, ..self }
    }
}

use Values::{Between, Like, OneOf};

#[rustfmt::skip]
pub static SECTIONS: [(&str, &[Setting]); 5] = [
    ("Estimate", &[
        setting("model", "plr", OneOf(names::<Model>),
            "What θ means. plr suits any treatment, ate and att a binary one; pliv and late use instruments.",
            required!(method.model)).only(is_own),
        setting("learner", "stack", OneOf(names::<Learner>),
            "What predicts treatment and outcome. The stack weighs all the others by their held-out error.",
            optional!(method.learner)).only(is_own),
        setting("folds", "5", Between("2", "100"),
            "Each row is predicted by learners that were trained on the other folds.",
            optional!(method.folds)).only(is_own),
        setting("repeats", "1", Between("1", "1000"),
            "Splits into folds, whose median is reported. More of them take luck out of the result.",
            optional!(method.repeats)),
        setting("level", "0.95", Between("0.5", "0.9999"),
            "The confidence level of every interval, as a share or a percentage.",
            optional!(method.level)),
        setting("clip", "0.01", Between("0", "0.4"),
            "For ate, att and late: propensities are kept this far from 0 and 1. 0 turns that off.",
            optional!(method.clip)),
        setting("seed", "0", Like("a whole number"),
            "Decides every random choice, so that a run can be repeated exactly.",
            required!(method.seed)),
        setting("benchmark", "none", Like("features, such as age,inc"),
            "Features to leave out in turn, as yardsticks for an unobserved confounder.",
            Field { get: |spec| spec.method.benchmark.join(","), set: |spec, text| read(text).map(|names| spec.method.benchmark = Vec::from_iter(names)) })
            .only(|spec| !spec.method.model.is_instrumented()),
        setting("preset", "none", OneOf(names::<Preset>),
            "paper: the set-up of Fingerhut, Sesia and Romano, with small networks and one split.",
            optional!(method.preset)),
    ]),
    ("Networks", &[
        setting("gamma", "auto", Like("from 0, such as 1 or 0,0.3,3"),
            "How hard residuals are pushed to be uncorrelated. One value fixes γ; several are tuned over.",
            list!(method.gamma)).only(has_gamma),
        setting("penalty", "covariance", OneOf(names::<Penalty>),
            "What γ multiplies: |mean(vu)| for covariance, mean|vu| for product.",
            optional!(method.penalty)).only(has_gamma),
        setting("layers", "auto", Like("up to 8 widths, such as 32,32"),
            "The widths of the hidden layers. Each auto follows the table's size.",
            list!(method.net.layers)).only(has_networks),
        setting("activation", "smooth", OneOf(names::<Activation>),
            "The non-linearity after each hidden layer.",
            optional!(method.net.activation)).only(has_networks),
        setting("rate", "auto", Between("0.000001", "10"),
            "The learning rate. Lower it if the loss curves jump about.",
            optional!(method.net.rate)).only(has_networks),
        setting("epochs", "auto", Between("1", "10000000"),
            "The most passes over the training rows.",
            optional!(method.net.epochs)).only(has_networks),
        setting("patience", "auto", Between("1", "10000000"),
            "Epochs without a gain on the validation rows before training stops.",
            optional!(method.net.patience)).only(has_networks),
        setting("batch-size", "auto", Between("2", "65536"),
            "Rows in each training step.",
            optional!(method.net.batch_size)).only(has_networks),
        setting("weight-decay", "auto", Between("0", "100"),
            "Pulls the weights toward zero, against overfitting.",
            optional!(method.net.weight_decay)).only(has_networks),
    ]),
    ("Rows", &[
        setting("where", "all rows", Like("such as age >= 30 and marr == 1"),
            "Only the rows that meet this condition are used.",
            optional!(data.filter)),
        setting("treated", "auto", Like("a value of the treatment"),
            "The level that counts as treated, where the labels do not settle it.",
            optional!(data.treated)),
        setting("control", "auto", Like("a value of the treatment"),
            "The level to compare with. Rows at any third level are left out.",
            optional!(data.control)),
    ]),
    ("File", &[
        setting("sheet", "auto", Like("a worksheet's name"),
            "Which worksheet of an Excel file to read.",
            optional!(data.sheet)),
        setting("decimal", "auto", OneOf(|| vec![".".into(), ",".into()]),
            "The decimal mark, for a file whose numbers leave it open.",
            optional!(data.decimal)),
    ]),
    ("Study", &[
        setting("simulate", "off", OneOf(names::<StudyDesign>),
            "Fits many simulated tables with a known effect. table keeps your own features and treatment.",
            Field { get: |spec| show(spec.study.as_ref().map(|study| study.design)), set: set_design }),
        setting("theta", "auto", Between("-1e15", "1e15"),
            "The true effect: 1 unless set, or for your own table the effect estimated from it.",
            of_study!(theta, identity, identity)).only(is_study),
        setting("trials", "100", Between("2", "1000000"),
            "How many tables to simulate and fit.",
            of_study!(trials, |trials| Some(trials).filter(|&own| own != Study::default().trials), |trials: Option<usize>| trials.unwrap_or(Study::default().trials)))
            .only(is_study),
        setting("rows", "auto", Between("50", "50000000"),
            "Rows in each simulated table: 2,000 unless set, or all the rows of your own.",
            of_study!(rows, identity, identity)).only(is_study),
    ]),
];

/// What one choice of a setting means.
pub fn meaning(setting: &str, choice: &str) -> &'static str {
    match (setting, choice) {
        ("model", "plr") => "one slope, for any treatment",
        ("model", "ate") => "the average effect of a binary treatment",
        ("model", "att") => "its average effect on the treated",
        ("model", "pliv") => "one slope, from instruments",
        ("model", "late") => "the effect on those whom a binary instrument moves",
        ("learner", "stack") => "the networks and other learners, weighted by their error",
        ("learner", "net") => "the coordinated networks alone",
        ("learner", "linear") => "least squares, and logit for propensities",
        ("learner", "lasso") => "the cross-validated lasso",
        ("learner", "forest") => "a random forest",
        ("learner", "boost") => "boosted trees",
        ("penalty", "covariance") => "|mean(vu)|, which measures correlation",
        ("penalty", "product") => "mean|vu|, as in the paper's slides",
        ("preset", "paper") => "networks alone, one split, the lowest score wins",
        ("simulate", "regimes") => "the paper's linear design",
        ("simulate", "curved") => "the paper's non-linear design",
        ("simulate", "401k") => "real households, with simulated assets",
        ("simulate", "table") => "your table, with a simulated outcome",
        _ => "",
    }
}

pub fn all() -> impl Iterator<Item = &'static Setting> {
    SECTIONS.iter().flat_map(|(_, settings)| *settings)
}

/// Whether no preset decides it.
fn is_own(spec: &Spec) -> bool {
    spec.method.preset.is_none()
}

fn has_networks(spec: &Spec) -> bool {
    spec.method.learner.unwrap_or_default().has_networks()
}

fn has_gamma(spec: &Spec) -> bool {
    has_networks(spec) && spec.method.model == Model::Plr
}

fn is_study(spec: &Spec) -> bool {
    spec.study.is_some()
}

fn set_design(spec: &mut Spec, text: &str) -> Result<()> {
    spec.study =
        read(text)?.map(|design| Study { design, ..spec.study.take().unwrap_or_default() });
    Ok(())
}

fn names<T: VariantArray + Display>() -> Vec<String> {
    T::VARIANTS.iter().map(T::to_string).collect()
}

fn show(value: Option<impl Display>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

fn read<T: FromStr>(text: &str) -> Result<Option<T>> {
    let unfit = |_| Error::Input(format!("{text:?} is not a value that this setting takes"));
    (!text.is_empty()).then(|| text.parse().map_err(unfit)).transpose()
}

fn read_list<T: FromStr>(text: &str) -> Result<Option<Vec<T>>> {
    let values = text.split([',', ' ']).filter_map(|value| read(value).transpose());
    Ok(Some(values.collect::<Result<Vec<T>>>()?).filter(|values| !values.is_empty()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with(setting: &Setting, text: &str) -> Result<crate::spec::Plan> {
        let mut spec = Spec::new(Default::default(), Default::default(), Some(Study::default()));
        (setting.field.set)(&mut spec, text)?;
        spec.check()
    }

    #[test]
    fn each_stated_range_is_the_one_that_a_spec_allows() {
        for setting in all() {
            let Between(low, high) = setting.values else { continue };
            for (end, outward) in [(low, -1.0), (high, 1.0)] {
                with(setting, end).unwrap_or_else(|error| panic!("{}: {error}", setting.name));
                let beyond = (end.parse::<f64>().unwrap() + outward).to_string();
                assert!(with(setting, &beyond).is_err(), "{} took {beyond}", setting.name);
            }
        }
    }

    #[test]
    fn each_stated_default_changes_nothing() {
        let estimate = SECTIONS[0].1.iter().filter(|setting| setting.default != "none");
        for setting in estimate.chain(all().filter(|setting| setting.name == "penalty")) {
            assert_eq!(with(setting, setting.default), with(setting, ""), "{}", setting.name);
        }
    }
}
