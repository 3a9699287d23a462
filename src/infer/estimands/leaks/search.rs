//! Finds the other treatments' varying slopes, and takes them out of both residuals one by one.

use statrs::distribution::{ContinuousCDF, Normal};

use super::modifier::{Bins, Modifier};
use super::terms::{Evidence, Terms};
use crate::infer::regression::{Regression, Regressor};
use crate::infer::sample::Sample;
use crate::numeric::thin;

/// How often the search finds something where nothing varies. That costs only a few rows' worth.
const FALSE_FINDS: f64 = 0.05;
const MOST_SEARCHED_ROWS: usize = 32_768;
const MOST_ROUNDS: usize = 4;
const MOST_PASSES: usize = 20;
/// A pass that moves the slope by less than this share of its error is the last.
const SETTLED: f64 = 0.02;
/// Errors do not allow for the slopes that are fitted, so those must be few beside the rows.
const ROWS_FOR_A_SLOPE: usize = 8;

/// A slope on another treatment that varies with a modifier.
#[derive(Clone, Copy, PartialEq)]
pub struct Candidate {
    pub treatment: usize,
    /// The slope is on the product with this treatment, which may be the same one.
    partner: Option<usize>,
    pub modifier: Modifier,
}

/// What taking out one candidate did.
pub struct Step {
    pub treatment: usize,
    /// To the first treatment's slope.
    pub shift: f64,
    /// How much of its sum of squares went.
    pub squares: f64,
}

pub struct Search<'r, 'a> {
    regression: &'r Regression<'a>,
    sample: Sample<'a>,
    /// For each treatment, what fixed effects took of it. Empty without those.
    absorbed: Vec<Vec<f64>>,
    /// The other treatments' residuals and a constant, made orthogonal.
    fixed: Vec<Vec<f64>>,
    /// What is left of the first treatment's residuals.
    pub own: Vec<f64>,
    /// What is left of the outcome's, less `slope` times `own`.
    pub errors: Vec<f64>,
    pub slope: f64,
    pub steps: Vec<Step>,
}

impl<'r, 'a> Search<'r, 'a> {
    pub fn new(regression: &'r Regression<'a>) -> Self {
        let (sample, regressors) = (regression.sample, &regression.regressors);
        let absorbed = |Regressor { observed, .. }: &Regressor| {
            let (mean, within) = (sample.mean(|i| observed[i]), swept(sample, observed.clone()));
            sample.all().map(|i| observed[i] - within[i] - mean).collect()
        };
        let mut search = Self {
            regression,
            sample,
            absorbed: regressors.iter().filter(|_| sample.design.sweeps).map(absorbed).collect(),
            fixed: Vec::new(),
            own: regressors[0].residuals.clone(),
            errors: regression.outcome_residuals.clone(),
            slope: 0.0,
            steps: Vec::new(),
        };
        let others = regressors[1..].iter().map(|own| own.residuals.clone());
        for column in others.chain([vec![1.0; sample.rows.len()]]) {
            let column = search.take_out(column, &[]);
            search.fixed.push(column);
        }
        search.refit();
        search
    }

    /// Takes out all that shows, clearest first. Gives a leak that is left when the rows allow no more.
    pub fn settle(&mut self, modifiers: Vec<Modifier>) -> Option<Candidate> {
        let (bar, mut room) = (self.bar(&modifiers), self.own.len() / ROWS_FOR_A_SLOPE);
        let mut taken = Vec::new();
        for _ in 0..MOST_ROUNDS {
            let (mut found, before) = (self.survey(&modifiers), taken.len());
            found.retain(|(own, evidence)| evidence.of_either() > bar && !taken.contains(own));
            found.sort_by(|p, q| q.1.of_either().total_cmp(&p.1.of_either()));
            // Predictions hold the levels' means, and would stand in for them badly.
            found.sort_by_key(|(own, _)| !own.modifier.has_levels());
            let noise = self.noise();
            for &(candidate, _) in &found {
                let terms = self.all_terms(candidate);
                let is_free = candidate.modifier.lies_in_clusters(self.sample.design);
                let cost = if is_free { 0 } else { terms.count() };
                // An earlier step may have explained the same thing.
                if cost <= room && terms.evidence(noise).of_either() > bar {
                    room -= cost;
                    self.step(candidate.treatment, &terms);
                    taken.push(candidate);
                }
            }
            if taken.len() == before {
                return clearest_leak(found, bar);
            }
            self.backfit(&taken);
        }
        self.find_leak(modifiers)
    }

    /// Taking out one candidate puts back a little of those before it.
    fn backfit(&mut self, taken: &[Candidate]) {
        for _ in 0..MOST_PASSES {
            let (slope, error) = (self.slope, self.rough_error());
            taken.iter().for_each(|&own| self.step(own.treatment, &self.all_terms(own)));
            if (self.slope - slope).abs() + (self.rough_error() - error).abs() < SETTLED * error {
                break;
            }
        }
    }

    pub fn find_leak(&self, modifiers: Vec<Modifier>) -> Option<Candidate> {
        clearest_leak(self.survey(&modifiers), self.bar(&modifiers))
    }

    /// Those of what is left of the first treatment.
    pub fn squares(&self) -> f64 {
        product(self.sample, &self.own, &self.own)
    }

    /// That of `slope`, as if the rows were independent.
    pub fn rough_error(&self) -> f64 {
        self.noise() / self.squares()
    }

    /// The same for its score.
    fn noise(&self) -> f64 {
        let score = |i: usize| self.sample.weight(i) * self.own[i] * self.errors[i];
        self.sample.all().map(|i| score(i).powi(2)).sum::<f64>().sqrt()
    }

    /// The evidence that is beyond chance, among so many tests of two residuals.
    fn bar(&self, modifiers: &[Modifier]) -> f64 {
        let tests = 2 * modifiers.iter().flat_map(|&own| self.candidates(own)).count().max(1);
        -Normal::standard().inverse_cdf(FALSE_FINDS / tests as f64)
    }

    fn candidates(&self, modifier: Modifier) -> impl Iterator<Item = Candidate> {
        (1..self.regression.regressors.len()).flat_map(move |treatment| {
            let partners = (1..=treatment).filter(move |_| modifier.takes_products()).map(Some);
            [None].into_iter().chain(partners).map(move |partner| Candidate {
                treatment,
                partner,
                modifier,
            })
        })
    }

    fn survey(&self, modifiers: &[Modifier]) -> Vec<(Candidate, Evidence)> {
        let (all, noise) = (Vec::from_iter(self.sample.all()), self.noise());
        let (some, mut found) = (thin(all.clone(), MOST_SEARCHED_ROWS), Vec::new());
        for &modifier in modifiers {
            let bins =
                modifier.bins(self.regression, if modifier.has_levels() { &all } else { &some });
            for candidate in self.candidates(modifier) {
                found.push((candidate, self.terms(candidate, &bins).evidence(noise)));
            }
        }
        found
    }

    fn all_terms(&self, candidate: Candidate) -> Terms {
        let all = Vec::from_iter(self.sample.all());
        self.terms(candidate, &candidate.modifier.bins(self.regression, &all))
    }

    fn terms(&self, Candidate { treatment, partner, modifier }: Candidate, bins: &Bins) -> Terms {
        let residuals = &self.regression.regressors[treatment].residuals;
        if let Some(partner) = partner.map(|at| &self.regression.regressors[at].residuals) {
            // The learners have already taken out what the product's mean does.
            let mean = self.sample.mean(|i| residuals[i] * partner[i]);
            let product = |i: usize| residuals[i] * partner[i] - mean;
            return Terms::fit(self.sample, bins, product, [&self.own, &self.errors]);
        }
        // Fixed effects do not hold a treatment's level once it is multiplied by what varies within them.
        let absorbed = self.absorbed.get(treatment).filter(|_| !modifier.has_levels());
        let other = |i: usize| residuals[i] + absorbed.map_or(0.0, |own| own[i]);
        Terms::fit(self.sample, bins, other, [&self.own, &self.errors])
    }

    /// Projects out what a candidate predicts of each residual.
    fn step(&mut self, treatment: usize, terms: &Terms) {
        let (slope, squares, mut taken) = (self.slope, self.squares(), Vec::new());
        for column in terms.predictions() {
            let column = self.take_out(swept(self.sample, column), &taken);
            taken.push(column);
        }
        self.refit();
        let (shift, squares) = (self.slope - slope, squares - self.squares());
        self.steps.push(Step { treatment, shift, squares });
    }

    /// Takes out of both residuals the part of a column that is new beside the fixed ones and
    /// `earlier`, and gives that part.
    fn take_out(&mut self, mut column: Vec<f64>, earlier: &[Vec<f64>]) -> Vec<f64> {
        let whole = product(self.sample, &column, &column);
        for known in self.fixed.iter().chain(earlier) {
            remove(self.sample, &mut column, known);
        }
        // What rounding leaves of a column points anywhere.
        if product(self.sample, &column, &column) < 1e-12 * whole {
            column.fill(0.0);
        }
        remove(self.sample, &mut self.own, &column);
        remove(self.sample, &mut self.errors, &column);
        column
    }

    fn refit(&mut self) {
        self.slope += remove(self.sample, &mut self.errors, &self.own);
    }
}

fn clearest_leak(found: Vec<(Candidate, Evidence)>, bar: f64) -> Option<Candidate> {
    let leaks = found.into_iter().filter(|(_, evidence)| evidence.of_leak() > bar);
    leaks.max_by(|p, q| p.1.of_leak().total_cmp(&q.1.of_leak())).map(|(candidate, _)| candidate)
}

fn swept(sample: Sample, mut values: Vec<f64>) -> Vec<f64> {
    if sample.design.sweeps {
        sample.demeaner(sample.all()).sweep(&mut values);
    }
    values
}

fn product(sample: Sample, left: &[f64], right: &[f64]) -> f64 {
    sample.all().map(|i| sample.weight(i) * left[i] * right[i]).sum()
}

/// Leaves the residuals of a regression on one column, and gives its slope.
fn remove(sample: Sample, values: &mut [f64], column: &[f64]) -> f64 {
    let squares = product(sample, column, column);
    let slope = if squares > 0.0 { product(sample, values, column) / squares } else { 0.0 };
    values.iter_mut().zip(column).for_each(|(value, own)| *value -= slope * own);
    slope
}
