//! The estimator's settings, before they are checked.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

/// Declares a setting whose values have one lower-case name in flags, specs and reports.
macro_rules! choice {
    ($(#[$doc:meta])* $name:ident { $($variants:tt)* }) => {
        $(#[$doc])*
        #[derive(
            Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize,
            Display, EnumString, IntoStaticStr, VariantArray,
        )]
        #[serde(rename_all = "kebab-case")]
        #[strum(serialize_all = "kebab-case")]
        pub enum $name { $($variants)* }
    };
}

choice! {
    /// What θ means.
    Model {
        /// Partially linear regression.
        #[default]
        Plr,
        /// The average effect of a binary treatment.
        Ate,
        /// The average effect on the treated.
        Att,
        /// Partially linear regression with instruments.
        Pliv,
        /// The average effect on those whom a binary instrument moves.
        Late,
    }
}

choice! {
    /// What predicts the treatment and the outcome from the features.
    Learner {
        /// The networks and other learners, weighted by their held-out error.
        #[default]
        Stack,
        /// The coordinated networks alone.
        Net,
        /// Least squares, and logit for propensities.
        Linear,
        /// The cross-validated lasso.
        Lasso,
        /// A random forest.
        Forest,
        /// Boosted trees.
        Boost,
    }
}

choice! {
    /// What γ multiplies, given the residuals v of the treatment and u of the outcome.
    Penalty {
        /// |mean(vu)|
        #[default]
        Covariance,
        /// mean|vu|
        Product,
    }
}

choice! {
    /// A named bundle of settings.
    Preset {
        /// The set-up of Fingerhut, Sesia and Romano (2022).
        #[default]
        Paper,
    }
}

choice! {
    /// The networks' non-linearity.
    Activation {
        /// ReLU with its corner rounded: (x + 1)²/4 between −1 and 1.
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
}

impl Learner {
    pub(crate) fn has_networks(self) -> bool {
        matches!(self, Self::Stack | Self::Net)
    }
}

/// How to estimate. Each field is named after its `cdml fit` flag, and `None` means the default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Method {
    /// What θ means.
    pub model: Model,
    /// A bundle of settings that replaces the defaults.
    pub preset: Option<Preset>,
    /// Default: the stack.
    pub learner: Option<Learner>,
    /// One value fixes γ, and several are the grid to tune over. Default: 0, 0.1, 0.3, 1, 3, 10.
    pub gamma: Option<Vec<f64>>,
    /// Default: the covariance.
    pub penalty: Option<Penalty>,
    /// Cross-fitting folds. Default: 5.
    pub folds: Option<usize>,
    /// Independent splits into folds, whose median is reported. Default: 1.
    pub repeats: Option<usize>,
    /// The seed of every random choice.
    pub seed: u64,
    /// Propensities are kept this far from 0 and 1. Default: 0.01.
    pub clip: Option<f64>,
    /// The confidence level, as a share or a percentage. Default: 0.95.
    pub level: Option<f64>,
    /// Features to leave out, one at a time, as benchmarks for an unobserved confounder.
    pub benchmark: Vec<String>,
    /// The networks' own settings.
    pub net: NetSettings,
}

/// Network settings. Those left as `None` follow the table's size.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct NetSettings {
    /// Widths of the hidden layers.
    pub layers: Option<Vec<usize>>,
    /// The non-linearity after each hidden layer.
    pub activation: Option<Activation>,
    /// The learning rate.
    pub rate: Option<f64>,
    /// The most epochs to train for.
    pub epochs: Option<usize>,
    /// Epochs without a gain on the validation rows before training stops.
    pub patience: Option<usize>,
    /// Rows in a training step.
    pub batch_size: Option<usize>,
    /// Decoupled weight decay.
    pub weight_decay: Option<f64>,
}
