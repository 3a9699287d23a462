//! What to fit: the settings as users write them, and their checked form.

mod columns;
mod command;
mod method;
mod overriding;
mod plan;
mod setting;
mod study;
mod sweep;
mod value;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use columns::{DataSpec, HiddenRows};
pub use command::command_line;
pub use method::{
    Activation, Base, Comparison, Errors, Learner, Method, Model, NetSettings, OnLeftover, Penalty,
    Preset,
};
pub use overriding::{Given, parts};
pub use plan::{NetPlan, Plan, check_gamma};
pub use setting::{Section, Setting};
pub use study::{SIMULATE, Study, StudyDesign};
pub use sweep::{Axis, Checked, Entry, Layout, Sweep, SweepPlan, Variant};

use crate::error::{Context, Result, refuse};

/// The newest spec format that this release reads, and the one that it writes.
pub const SPEC_VERSION: u32 = 1;

/// Everything that decides a run's numbers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Spec {
    version: Version,
    /// The table and its columns' roles.
    pub data: DataSpec,
    /// The model, the learner and their settings.
    pub method: Method,
    /// Present when the run is a Monte Carlo study instead of one fit.
    pub study: Option<Study>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Version(u32);

impl Default for Version {
    fn default() -> Self {
        Self(SPEC_VERSION)
    }
}

impl Spec {
    /// A fit, or with `study` a simulation study.
    pub fn new(data: DataSpec, method: Method, study: Option<Study>) -> Self {
        Self { version: Version::default(), data, method, study }
    }

    /// Reads a spec file. Its table is looked for beside it first, so that they can travel together.
    pub fn read(path: &std::path::Path) -> Result<Self> {
        let shown = path.display();
        let text = std::fs::read_to_string(path).or_input(|| format!("cannot read {shown}"))?;
        let mut spec = Self::from_toml(&text).or_input(|| shown.to_string())?;
        for file in [&mut spec.data.file].into_iter().chain(&mut spec.method.nuisances) {
            let beside = path.with_file_name("").join(&*file);
            if beside.is_file() {
                *file = beside;
            }
        }
        Ok(spec)
    }

    /// Reads the text of a spec file.
    pub fn from_toml(text: &str) -> Result<Self> {
        // The version is read alone first: a newer spec may hold keys that are unknown here.
        #[derive(Deserialize)]
        struct Header {
            #[serde(default)]
            version: Version,
        }
        let invalid = || "the spec is not valid".to_owned();
        let Version(version) = toml::from_str::<Header>(text).or_input(invalid)?.version;
        if version > SPEC_VERSION {
            refuse!(
                "the spec has format {version}, and this cdml reads up to {SPEC_VERSION}: upgrade cdml"
            );
        }
        toml::from_str(text).or_input(invalid)
    }

    /// The text of a spec file.
    pub fn to_toml(&self) -> Result<String> {
        toml::to_string(self).or_input(|| "the spec cannot be written as TOML".into())
    }

    /// Whether it takes its rows from a table of the user's.
    pub(crate) fn needs_table(&self) -> bool {
        self.study.as_ref().is_none_or(|study| study.design == StudyDesign::Table)
    }

    /// Refuses settings that are out of range or that contradict each other.
    pub(crate) fn check(&self) -> Result<Plan> {
        let mut plan = self.method.check()?;
        const OF_FITS: [&Setting; 3] =
            [Setting::named("nuisances"), Setting::named("trim"), Setting::named("varying")];
        Study::SETTINGS.iter().chain(OF_FITS).try_for_each(|setting| setting.check(self))?;
        match &self.study {
            Some(study) => plan.study = Some(study.check(&plan)?),
            None => self.data.check(&plan)?,
        }
        Ok(plan)
    }

    /// The spec that gives a stored plan: this one, with each default that has since changed
    /// written out as it was.
    pub(crate) fn pinned_to(&self, plan: &Plan) -> Self {
        let mut plan = Plan { sweep: None, ..plan.clone() };
        // Rows that leave nothing to learn chose this learner, and will again.
        if (plan.model, plan.learner) == (Model::Did, Learner::Linear) {
            plan.learner = self.method.chosen_learner();
        }
        // So did rows with several treatments, which have no γ.
        if let (true, Ok(now)) = (plan.gammas.is_empty(), self.check()) {
            plan.gammas = now.gammas;
        }
        if self.check().is_ok_and(|now| now == plan) {
            return self.clone();
        }
        // Writing out one setting can change another's default.
        self.pinned_once(&plan).pinned_once(&plan)
    }

    fn pinned_once(&self, plan: &Plan) -> Self {
        fn pin(asked: &mut Value, now: &Value, then: &Value) {
            for (key, asked) in asked.as_object_mut().into_iter().flatten() {
                match then.get(key) {
                    Some(then) if asked.is_object() => pin(asked, &now[key], then),
                    Some(then) if now[key] != *then => *asked = then.clone(),
                    _ => {}
                }
            }
        }
        let (now, then) = (json!(self.check().ok()), json!(plan));
        let (mut method, mut study) = (json!(self.method), json!(self.study));
        pin(&mut method, &now, &then);
        pin(&mut study, &now["study"], &then["study"]);
        let pinned = serde_json::from_value(json!([method, study]));
        pinned
            .map_or_else(|_| self.clone(), |(method, study)| Self { method, study, ..self.clone() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spec_survives_toml() {
        let mut spec = Spec::default();
        spec.data.features = vec!["a \"b\"".into()];
        spec.method.gamma = Some(vec![0.0, 0.3]);
        spec.method.net.layers = Some(vec![8, 4]);
        spec.study = Some(Study::default());
        assert_eq!(Spec::from_toml(&spec.to_toml().unwrap()).unwrap(), spec);
    }

    #[test]
    fn a_default_that_has_changed_since_a_run_is_written_into_its_spec() {
        let spec = Spec::from_toml("[method]\nseed = 3\n[study]\ndesign = 'curved'").unwrap();
        let mut plan = spec.check().unwrap();
        assert_eq!(spec.pinned_to(&plan), spec);
        (plan.folds, plan.gammas, plan.net.epochs) = (7, vec![0.0, 2.0], 90);
        plan.study.as_mut().unwrap().rows = Some(300);
        assert_eq!(spec.pinned_to(&plan).check().unwrap(), plan);
    }

    #[test]
    fn a_newer_format_and_a_misspelt_key_are_told_apart() {
        let newer = Spec::from_toml("version = 2\nnovel = 1").unwrap_err().to_string();
        assert!(newer.contains("upgrade"), "{newer}");
        let misspelt = Spec::from_toml("[method]\nfold = 3").unwrap_err().to_string();
        assert!(misspelt.contains("line 2") && misspelt.contains("folds"), "{misspelt}");
    }
}
