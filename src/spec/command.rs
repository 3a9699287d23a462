//! The command line that gives the same run as a spec.

use std::fmt::Display;

use super::{DataSpec, Method, Model, NetSettings, Spec, Study, StudyDesign};

impl Spec {
    /// The arguments of the equivalent `cdml fit` or `cdml simulate`, without the program's name.
    pub fn arguments(&self) -> Vec<String> {
        let mut line = Arguments(Vec::new());
        match &self.study {
            None => {
                line.0.push("fit".into());
                line.data(&self.data);
            }
            Some(Study { design, theta, trials, rows }) => {
                line.0.extend(["simulate".into(), design.to_string()]);
                if *design == StudyDesign::Table {
                    line.data(&self.data);
                }
                line.each("--theta", theta);
                line.each("--trials", [trials]);
                line.each("--rows", rows);
            }
        }
        line.method(&self.method);
        line.0
    }

    /// The equivalent command, quoted for a shell.
    pub fn command(&self) -> String {
        self.arguments().iter().fold("cdml".into(), |line, word| line + " " + &quote(word))
    }
}

struct Arguments(Vec<String>);

// The structs are taken apart in full, so that a new field cannot be forgotten here.
impl Arguments {
    fn data(&mut self, data: &DataSpec) {
        let DataSpec {
            file,
            sheet,
            decimal,
            outcome,
            treatment,
            features,
            exclude,
            keep,
            categorical,
            missing,
            instruments,
            derive,
            filter,
            treated,
            control,
            cluster,
            weights,
            fold_column,
            groups,
        } = data;
        let file = file.to_string_lossy();
        let looks_like_a_flag = file.starts_with('-') && file != "-";
        self.0.push(if looks_like_a_flag { format!("./{file}") } else { file.into() });
        self.each("--sheet", sheet);
        self.each("--decimal", decimal);
        self.each("--missing", missing);
        self.each("--derive", derive);
        self.each("--where", filter);
        self.each("-y", Some(outcome).filter(|name| !name.is_empty()));
        self.each("-d", Some(treatment).filter(|name| !name.is_empty()));
        self.each("--treated", treated);
        self.each("--control", control);
        self.each("-z", instruments);
        self.each("-x", features);
        self.each("--exclude", exclude);
        self.each("--keep", keep);
        self.each("--categorical", categorical);
        self.each("--cluster", cluster);
        self.each("--weights", weights);
        self.each("--fold-column", fold_column);
        self.each("--groups", groups);
    }

    fn method(&mut self, method: &Method) {
        let Method {
            model,
            preset,
            learner,
            gamma,
            penalty,
            folds,
            repeats,
            seed,
            clip,
            level,
            benchmark,
            net:
                NetSettings { layers, activation, rate, epochs, patience, batch_size, weight_decay },
        } = method;
        self.each("--model", Some(model).filter(|&&model| model != Model::default()));
        self.each("--preset", preset);
        self.each("--learner", learner);
        self.each("--gamma", gamma.as_deref().map(with_commas));
        self.each("--penalty", penalty);
        self.each("--folds", folds);
        self.each("--repeats", repeats);
        self.each("--seed", Some(seed).filter(|&&seed| seed != Method::default().seed));
        self.each("--clip", clip);
        self.each("--level", level);
        self.each("--benchmark", benchmark);
        self.each("--layers", layers.as_deref().map(with_commas));
        self.each("--activation", activation);
        self.each("--rate", rate);
        self.each("--epochs", epochs);
        self.each("--patience", patience);
        self.each("--batch-size", batch_size);
        self.each("--weight-decay", weight_decay);
    }

    fn each(&mut self, flag: &str, values: impl IntoIterator<Item = impl Display>) {
        for value in values.into_iter().map(|value| value.to_string()) {
            if value.starts_with('-') {
                self.0.push(format!("{flag}={value}"));
            } else {
                self.0.extend([flag.into(), value]);
            }
        }
    }
}

/// A list of numbers as a flag takes it.
pub(crate) fn with_commas(values: &[impl ToString]) -> String {
    values.iter().map(ToString::to_string).collect::<Vec<_>>().join(",")
}

fn quote(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-+./:,=".contains(c);
    if word.chars().all(is_plain) && !word.is_empty() && !word.starts_with('=') {
        return word.into();
    }
    match shlex::try_quote(word) {
        Ok(quoted) if !word.contains(char::is_control) => quoted.into(),
        // Pasted into a shell, a control character acts as a key even between quotes.
        _ => {
            let escape = |byte: u8| match byte {
                b' ' | b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' => char::from(byte).to_string(),
                _ => format!("\\{byte:03o}"),
            };
            format!("$'{}'", word.bytes().map(escape).collect::<String>())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spec(toml: &str) -> Spec {
        Spec::from_toml(toml).unwrap()
    }

    #[test]
    fn defaults_are_left_out() {
        let fit = spec("data = { file = 'a.csv', outcome = 'y', treatment = 'd' }");
        assert_eq!(fit.command(), "cdml fit a.csv -y y -d d");
        let study = spec("study = { design = 'curved', theta = -2.0 }\nmethod.gamma = [0.0, 0.5]");
        assert_eq!(study.command(), "cdml simulate curved --theta=-2 --trials 100 --gamma 0,0.5");
    }

    #[test]
    fn a_shell_reads_the_command_back_word_for_word() {
        let mut spec = spec("data = { file = '-my file.csv', outcome = '=y', treatment = '-d' }");
        let names =
            ["it's", "$(echo 1)", "a\"b", "*", "~", "年齢", "two\nlines\u{1b}1", "{a,b}", "!"];
        spec.data.features = names.map(String::from).into();
        let command = spec.command();
        assert!(!command.contains(char::is_control), "{command}");
        let script = format!("cdml() {{ printf '%s\\0' \"$@\"; }}; {command}");
        let output = std::process::Command::new("bash").args(["-c", &script]).output().unwrap();
        let words = String::from_utf8(output.stdout).unwrap();
        assert_eq!(words.split_terminator('\0').collect::<Vec<_>>(), spec.arguments());
        assert_eq!(spec.arguments()[1], "./-my file.csv");
    }
}
