//! Options that say how to estimate.

use clap::Args;

use super::{choice, set_given};
use crate::spec::{Activation, Learner, Method, Model, Penalty, Preset};

#[derive(Args, Clone)]
#[command(next_help_heading = "Method")]
pub struct MethodFlags {
    /// The effect to estimate: partially linear (plr), average (ate), on the treated (att), or
    /// with instruments (pliv, late) [default: plr]
    #[arg(long, value_parser = choice::<Model>())]
    model: Option<Model>,
    /// What predicts the treatment and the outcome [default: stack]
    #[arg(long, value_parser = choice::<Learner>())]
    learner: Option<Learner>,
    /// Use the set-up of Fingerhut, Sesia and Romano (2022)
    #[arg(long, value_parser = choice::<Preset>())]
    preset: Option<Preset>,
    /// The weight of the coordination penalty: one value fixes it, and several are a grid to tune
    /// over [default: auto, which is 0,0.1,0.3,1,3,10]
    #[arg(long, value_name = "auto|G[,G...]", value_parser = gammas, allow_hyphen_values = true)]
    gamma: Option<Gammas>,
    /// What γ multiplies: |mean(vu)| or mean|vu| [default: covariance]
    #[arg(long, value_parser = choice::<Penalty>())]
    penalty: Option<Penalty>,
    /// Cross-fitting folds [default: 5]
    #[arg(long, value_name = "K", allow_negative_numbers = true)]
    folds: Option<usize>,
    /// Independent splits into folds, whose median is reported [default: 1]
    #[arg(long, value_name = "R", allow_negative_numbers = true)]
    repeats: Option<usize>,
    /// The seed of every random choice [default: 0]
    #[arg(long, value_name = "S", allow_negative_numbers = true)]
    seed: Option<u64>,
    /// Keep propensities this far from 0 and 1; 0 turns clipping off [default: 0.01]
    #[arg(long, value_name = "P", allow_negative_numbers = true)]
    clip: Option<f64>,
    /// The confidence level, as a share or a percentage [default: 0.95]
    #[arg(long, value_name = "L", allow_negative_numbers = true)]
    level: Option<f64>,
    /// Refit without each of these features, as a benchmark for an unobserved confounder
    #[arg(long, value_name = "A,B")]
    benchmark: Option<Vec<String>>,
    #[command(flatten)]
    net: NetFlags,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Networks (the defaults follow the table's size)")]
struct NetFlags {
    /// Widths of the hidden layers
    #[arg(long, value_name = "W,W", value_delimiter = ',')]
    layers: Option<Vec<usize>>,
    /// The non-linearity after each hidden layer
    #[arg(long, value_parser = choice::<Activation>())]
    activation: Option<Activation>,
    /// The learning rate
    #[arg(long, allow_negative_numbers = true)]
    rate: Option<f64>,
    /// The most epochs to train for
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    epochs: Option<usize>,
    /// Epochs without a gain on the validation rows before training stops
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    patience: Option<usize>,
    /// Rows in a training step
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    batch_size: Option<usize>,
    /// Decoupled weight decay
    #[arg(long, value_name = "DECAY", allow_negative_numbers = true)]
    weight_decay: Option<f64>,
}

/// `None` is the default grid.
#[derive(Clone)]
struct Gammas(Option<Vec<f64>>);

fn gammas(text: &str) -> Result<Gammas, String> {
    if text.eq_ignore_ascii_case("auto") {
        return Ok(Gammas(None));
    }
    let values: Result<Vec<f64>, _> = text.split(',').map(|value| value.trim().parse()).collect();
    values
        .map(Some)
        .map(Gammas)
        .map_err(|_| "write auto, a number, or a list such as 0,0.5,2".into())
}

impl MethodFlags {
    pub fn apply(self, method: &mut Method) {
        if let Some(Gammas(gammas)) = self.gamma {
            method.gamma = gammas;
        }
        set_given!(self => method; model, learner, preset, penalty, folds, repeats, seed, clip);
        set_given!(self => method; level, benchmark);
        set_given!(self.net => method.net; layers, activation, rate, epochs, patience);
        set_given!(self.net => method.net; batch_size, weight_decay);
    }
}
