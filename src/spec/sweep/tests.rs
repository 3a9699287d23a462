use super::*;

fn about() -> Description {
    let features = ["age", "inc, net", "none", "firm"].map(String::from).into();
    Description { features, absorbed: vec!["firm".into()], ..Description::default() }
}

fn spec(method: &str) -> Spec {
    let data = "data = { file = 't.csv', outcome = 'y', treatment = 'd', exclude = ['p'] }";
    Spec::from_toml(&format!("{data}\n[method]\n{method}")).unwrap()
}

/// The options of each point's fit.
fn options(method: &str, vary: &[&str]) -> Result<Vec<String>> {
    let (spec, vary) = (spec(method), vary.iter().map(|&text| text.into()).collect());
    let (axes, variants) =
        Sweep { vary, ..Sweep::default() }.variants(&spec, (&spec.check()?, &about()))?;
    let command = |variant: &Variant| {
        let Variant::Choices(choices) = variant else { return None };
        let arguments = spec.varied(&axes, choices).unwrap().0.arguments();
        Some(arguments[6..].join(" ").replace("--exclude p", "").trim().to_owned())
    };
    Ok(variants.iter().filter_map(command).collect())
}

#[test]
fn values_are_split_where_a_reader_would() {
    for (vary, expected) in [
        ("layers=32,32; 8", &["--layers 32,32", "--layers 8"][..]),
        ("gamma=auto,1,1", &["", "--gamma 1"]),
        ("--seed=7..9", &["--seed 7", "--seed 8", "--seed 9"]),
        ("trim=none,0.1", &["", "--trim 0.1"]),
        ("cluster=none,auto", &["--cluster none", ""]),
        ("errors=each", &["--errors jackknife", "--errors plain"]),
        ("exclude=each", &["", "--exclude age", "--exclude inc, net", "--exclude none"]),
    ] {
        assert_eq!(options("", &[vary]).unwrap(), expected, "{vary}");
    }
    let axis = Axis::read("where=max(a, b) > 1,c == 'x,y', it's", &about()).unwrap();
    let labels = Vec::from_iter(axis.values.iter().map(|own| &own.label));
    assert_eq!(labels, ["max(a, b) > 1", "c == 'x,y'", "it's"]);
}

#[test]
fn a_setting_that_loses_its_use_is_dropped_unless_it_is_varied() {
    let fits = options("gamma = [1.0]", &["learner=net,lasso"]).unwrap();
    assert_eq!(fits, ["--learner net --gamma 1", "--learner lasso"]);
    let fits = options("", &["learner=lasso", "gamma=1"]).unwrap();
    assert_eq!(fits, ["--learner lasso --gamma 1"]);
}

#[test]
fn mistakes_and_too_many_fits_are_refused_by_name() {
    for (vary, cause) in [
        (&["fold=2,3"][..], "the nearest is folds"),
        (&["folds"], "SETTING=A,B"),
        (&["folds= ,"], "has no values"),
        (&["folds=two"], "not a whole number"),
        (&["learner=laso"], "is not one of stack"),
        (&["trials=2"], "no setting"),
        (&["seed=1", "seed=2"], "twice"),
        (&["seed=0..99999999999"], "more than 1,000"),
        (&["seed=1..999", "folds=2..99"], "97,902 fits"),
    ] {
        let error = options("", vary).unwrap_err().to_string();
        assert!(error.contains(cause), "{vary:?}: {error}");
    }
}

#[test]
fn the_usual_sweep_crosses_learners_with_folds_and_varies_the_rest_alone() {
    let fits = options("folds = 3\nseed = 2", &[]).unwrap();
    assert_eq!(fits.len(), 5 * 4 + 4 + 3);
    assert_eq!(fits[0], "--learner stack --folds 3 --seed 2");
    assert_eq!(fits[19], "--learner boost --folds 10 --seed 2");
    assert_eq!(fits[23], "--learner stack --folds 3 --seed 6");
    assert_eq!(fits[24], "--exclude age --learner stack --folds 3 --seed 2");
    assert_eq!(options("preset = 'paper'", &[]).unwrap().len(), 5 + 3);
}
