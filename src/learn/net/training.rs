//! One fold's networks in training, an epoch at a time.

use rand::RngExt;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use super::autograd::{Autograd, from_safetensors, to_safetensors};
use super::batch::{Batch, CHUNK, TrainingData};
use super::fused::Fused;
use super::loss::{Assessment, Coordination, Coupling, Objective, Totals};
use super::optimiser::Optimiser;
use super::predictor::Networks;
use super::recipe::MOST_ROWS_IN_AN_EPOCH;
use super::shape::Shape;
use super::stopping::Watch;
use super::{Engine, Recipe};
use crate::error::{Error, Result};
use crate::numeric::Stream;

/// Finished networks, as further training starts from them.
#[derive(Clone, Serialize, Deserialize)]
pub struct Trained {
    safetensors: Vec<u8>,
    /// Each target's standard deviation, which the outputs are in units of.
    spreads: Vec<f64>,
    /// On the validation rows, each network's mean squared residual, then mean|vu|.
    scales: Vec<f64>,
}

#[derive(Clone, Copy)]
pub enum Start<'a> {
    Fresh,
    /// From earlier weights, with the outcome's network alone learning a newly centred target.
    Recentre(&'a Trained),
    /// With the loss scaled by the γ = 0 fit, and from its weights unless the recipe is the paper's.
    Coordinate(&'a Trained),
}

/// All that changes in training. Restoring it continues the training exactly.
#[derive(Clone, Serialize, Deserialize)]
pub struct Progress {
    pub epoch: u32,
    optimiser: Optimiser,
    best: Vec<f32>,
    watches: Vec<Watch>,
}

/// Each network's term of the loss, then the penalty's without γ.
pub type Terms = (Vec<f64>, f64);

pub struct Training<'a> {
    data: TrainingData<'a>,
    recipe: Recipe,
    shape: Shape,
    objective: Objective,
    engine: Box<dyn Engine>,
    train: Vec<u32>,
    validation: &'a [u32],
    stream: Stream,
    progress: Progress,
    /// For training rows, and for the others.
    batches: [Batch; 2],
    assessment: Assessment,
    gradient: Vec<f32>,
    decaying: Vec<f32>,
}

impl<'a> Training<'a> {
    pub fn new(
        data: TrainingData<'a>,
        mut recipe: Recipe,
        (train, validation): (Vec<u32>, &'a [u32]),
        coordination: Option<Coordination>,
        start: Start,
        stream: Stream,
    ) -> Result<Self> {
        let networks = data.heads.len();
        let earlier = match start {
            Start::Recentre(earlier) => Some(earlier),
            Start::Coordinate(earlier) if !recipe.is_the_papers() => {
                recipe = recipe.for_fine_tuning();
                Some(earlier)
            }
            _ => None,
        };
        let loaded = earlier.map(|earlier| from_safetensors(&earlier.safetensors)).transpose()?;
        let hidden = loaded.as_ref().map_or(&recipe.hidden, |(hidden, _)| hidden);
        let shape = Shape::new(networks, data.features.columns(), hidden, recipe.activation);
        let output_scale = if recipe.is_the_papers() { 1.0 } else { 0.1 };
        let mut weights = loaded.map_or_else(
            || shape.draw_weights(stream.named("weights"), output_scale),
            |(_, weights)| weights,
        );
        if let Start::Recentre(earlier) = start {
            let ratio = earlier.spreads[1] / data.units[1].spread.max(f64::MIN_POSITIVE);
            let output_layer =
                &mut weights[shape.network(1)][shape.output_layer().matrix().start..];
            output_layer.iter_mut().for_each(|weight| *weight *= ratio.min(1.0) as f32);
        }

        let factor = |term: usize| match start {
            Start::Coordinate(plain) => plain.scales[term].max(1e-12).recip() as f32,
            _ => 1.0,
        };
        let coupling = coordination.map(|Coordination { gamma, penalty, beta }| {
            let beta = beta * data.units[0].spread / data.units[1].spread;
            let beta = if beta.is_finite() { beta as f32 } else { 0.0 };
            Coupling { penalty, gamma: gamma as f32, factor: factor(networks), beta }
        });
        let mut training = Self {
            objective: Objective {
                factors: (0..networks).map(factor).collect(),
                logistic: data.heads.iter().map(|head| head.propensity).collect(),
                coupling,
            },
            engine: if recipe.autograd {
                Box::new(Autograd::new(shape.clone()))
            } else {
                Box::new(Fused::new(shape.clone()))
            },
            gradient: vec![0.0; weights.len()],
            decaying: shape.decaying(),
            progress: Progress {
                epoch: 0,
                best: weights.clone(),
                optimiser: Optimiser::new(weights),
                watches: vec![],
            },
            batches: Default::default(),
            assessment: Assessment::default(),
            data,
            recipe,
            shape,
            train,
            validation,
            stream,
        };
        let together = if matches!(start, Start::Coordinate(_)) { networks } else { 1 };
        let totals = training.validate()?;
        let terms = training.objective.terms(&totals);
        for first in (0..networks).step_by(together) {
            let own = first..first + together;
            let mut watch =
                Watch::new(own.clone(), training.recipe.rate, training.loss(&terms, own));
            watch.stopped = matches!(start, Start::Recentre(_)) && first != 1;
            training.progress.watches.push(watch);
        }
        Ok(training)
    }

    /// Takes some networks, finished, from a training on the same rows with the same targets for them.
    pub fn adopt(&mut self, trained: &Trained, is_shared: impl Fn(usize) -> bool) -> Result<()> {
        let (_, weights) = from_safetensors(&trained.safetensors)?;
        let Progress { optimiser, best, watches, .. } = &mut self.progress;
        for watch in watches.iter_mut().filter(|watch| is_shared(watch.networks.start)) {
            let own = self.shape.network(watch.networks.start);
            for copy in [&mut optimiser.weights, &mut optimiser.average, best] {
                copy[own.clone()].copy_from_slice(&weights[own.clone()]);
            }
            watch.stopped = true;
        }
        Ok(())
    }

    /// The networks that have stopped.
    pub fn idle(&self) -> Vec<usize> {
        let stopped = self.progress.watches.iter().filter(|watch| watch.stopped);
        stopped.flat_map(|watch| watch.networks.clone()).collect()
    }

    /// For networks that are not coupled. The training loss of an idle one then means nothing.
    pub fn spare_idle(&mut self) {
        self.engine.spare_idle();
    }

    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    /// Ignores the progress of networks of another size.
    pub fn restore(&mut self, progress: Progress) {
        if progress.best.len() == self.progress.best.len() {
            self.progress = progress;
        }
    }

    pub fn is_finished(&self) -> bool {
        self.progress.watches.iter().all(|watch| watch.stopped)
    }

    /// Ends the training at the best weights so far.
    pub fn stop(&mut self) {
        let Progress { optimiser, best, watches, .. } = &mut self.progress;
        watches.iter_mut().for_each(|watch| watch.stopped = true);
        optimiser.average.copy_from_slice(best);
    }

    pub fn best_epoch(&self) -> u32 {
        self.progress.watches.iter().map(|watch| watch.best_epoch).max().unwrap_or(0)
    }

    /// A guess at the share of the training that is done.
    pub fn share_done(&self) -> f64 {
        let done = f64::from(self.progress.epoch);
        done / (done + 2.0 * self.recipe.patience as f64).min(self.recipe.epochs as f64)
    }

    /// Weights times rows in an epoch.
    pub fn work(&self) -> usize {
        self.gradient.len() * self.train.len().min(MOST_ROWS_IN_AN_EPOCH)
    }

    /// Trains for one epoch, and returns the loss on the training and the validation rows.
    pub fn epoch(&mut self, proceed: &dyn Fn() -> Result<()>) -> Result<[Terms; 2]> {
        self.progress.epoch += 1;
        let watches = &self.progress.watches;
        let learns = |watch: &Watch| vec![!watch.stopped; watch.networks.len()];
        let learning: Vec<bool> = watches.iter().flat_map(learns).collect();
        let (size, mut seen) = (self.shape.size(), Totals::default());
        let order = self.order();
        // Equal batches, since a last one of a few rows would give a wild step.
        let even = order.len().div_ceil(order.len().div_ceil(self.recipe.batch_size));
        for rows in order.chunks(even.next_multiple_of(self.recipe.batch_size.min(16))) {
            proceed()?;
            let (batch, optimiser) = (&mut self.batches[0], &mut self.progress.optimiser);
            self.data.gather(rows, batch);
            let (weights, gradient) = (&optimiser.weights, &mut self.gradient);
            seen.add(&self.engine.gradient(
                weights,
                batch,
                &self.objective,
                &learning,
                gradient,
            )?);
            let moving = self.progress.watches.iter().filter(|watch| !watch.stopped);
            let ranges = moving.map(|watch| {
                let own = watch.networks.clone();
                let factors: f32 = self.objective.factors[own.clone()].iter().sum();
                let unexplained = (watch.least as f32).min(own.len() as f32) / factors;
                (own.start * size..own.end * size, watch.rate, self.recipe.decay(unexplained))
            });
            optimiser.step(self.recipe.rule, &self.gradient, &self.decaying, ranges);
        }
        let totals = self.validate()?;
        let terms = [self.objective.terms(&seen), self.objective.terms(&totals)];
        self.judge(&terms)?;
        Ok(terms)
    }

    fn order(&self) -> Vec<u32> {
        let mut random = self.stream.numbered(self.progress.epoch as usize).random();
        if self.recipe.batch_size >= self.train.len() {
            self.train.clone()
        } else if self.train.len() > MOST_ROWS_IN_AN_EPOCH {
            (0..MOST_ROWS_IN_AN_EPOCH)
                .map(|_| self.train[random.random_range(0..self.train.len())])
                .collect()
        } else {
            let mut order = self.train.clone();
            order.shuffle(&mut random);
            order
        }
    }

    fn judge(&mut self, [train, validation]: &[Terms; 2]) -> Result<()> {
        for index in 0..self.progress.watches.len() {
            let networks = self.progress.watches[index].networks.clone();
            let (train, loss) =
                (self.loss(train, networks.clone()), self.loss(validation, networks.clone()));
            let Progress { epoch, optimiser, best, watches } = &mut self.progress;
            let (watch, size) = (&mut watches[index], self.shape.size());
            let own = networks.start * size..networks.end * size;
            if watch.stopped {
                continue;
            }
            if watch.observe(&self.recipe, *epoch, loss) {
                best[own.clone()].copy_from_slice(&optimiser.average[own.clone()]);
            }
            // Standardised targets start at a training loss near one.
            let lost = watch.stopped
                && watch.best_epoch == 0
                && networks.len() == 1
                && train > 10.0 * watch.least.max(1.0);
            if !((train + loss) as f32).is_finite() || lost {
                return Err(Error::Failure(format!(
                    "the networks diverged by epoch {epoch}: try a lower --rate than {}",
                    self.recipe.rate
                )));
            }
            if watch.stopped {
                optimiser.weights[own.clone()].copy_from_slice(&best[own.clone()]);
                optimiser.average[own.clone()].copy_from_slice(&best[own]);
            }
        }
        Ok(())
    }

    fn loss(&self, (own, penalty): &Terms, networks: std::ops::Range<usize>) -> f64 {
        own[networks].iter().sum::<f64>()
            + self.objective.coupling.map_or(0.0, |coupling| f64::from(coupling.gamma) * penalty)
    }

    fn validate(&mut self) -> Result<Totals> {
        let mut totals = Totals::default();
        for rows in self.validation.chunks(CHUNK) {
            self.data.gather(rows, &mut self.batches[1]);
            let outputs =
                self.engine.forward(&self.progress.optimiser.average, &self.batches[1])?;
            totals.add(&self.objective.assess(&self.batches[1], outputs, &mut self.assessment));
        }
        Ok(totals)
    }

    /// The latest networks, or once finished the best.
    pub fn predictor(&self) -> Networks {
        Networks {
            shape: self.shape.clone(),
            weights: self.progress.optimiser.average.clone(),
            inputs: self.data.inputs.clone(),
            outputs: self.data.units.iter().copied().zip(self.objective.logistic.clone()).collect(),
        }
    }

    pub fn trained(&mut self) -> Result<Trained> {
        let totals = self.validate()?;
        let sums = totals.squares.iter().chain([&totals.absolute_product]);
        Ok(Trained {
            safetensors: to_safetensors(&self.shape, &self.progress.best)?,
            spreads: self.data.units.iter().map(|units| units.spread).collect(),
            scales: sums.map(|sum| sum / totals.rows).collect(),
        })
    }
}
