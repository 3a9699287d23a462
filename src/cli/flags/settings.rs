//! The flags of the spec's settings, made from their declarations.

use clap::builder::{PossibleValuesParser, ValueParser};
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use strum::VariantArray;

use crate::error::Result;
use crate::spec::{Given, Section, Setting, Spec};

/// The settings that were given, with their words: those of a study, or all the others.
#[derive(Clone)]
pub struct SettingFlags<const OF_STUDY: bool>(Vec<Given>);

impl<const OF_STUDY: bool> SettingFlags<OF_STUDY> {
    fn settings() -> impl Iterator<Item = &'static Setting> {
        let sections = Section::VARIANTS.iter().filter(|&&own| (own == Section::Study) == OF_STUDY);
        sections.flat_map(|&section| Setting::of(section))
    }

    /// Withdraws a setting whose one word passes a test.
    pub fn take_if(&mut self, name: &str, test: impl Fn(&str) -> bool) -> Option<String> {
        let at = self.0.iter().position(|(own, words)| own.name == name && test(&words[0]))?;
        self.0.remove(at).1.pop()
    }

    pub fn apply(&self, spec: &mut Spec) -> Result<()> {
        spec.take(&self.0)
    }
}

fn flag(setting: &'static Setting) -> Arg {
    let (field, default) = (&setting.field, setting.default());
    let choices = (field.choices)();
    let mut help = setting.about.to_owned();
    for (name, meaning) in choices.iter().filter(|_| !field.is_switch) {
        help += &format!("\n{name}: {meaning}");
    }
    if !field.is_switch && !["", "none"].contains(&&*default) {
        help += &format!("{}[default: {default}]", if choices.is_empty() { " " } else { "\n" });
    }
    let read =
        |word: &str| setting.set(&mut Spec::default(), &[word.into()]).map(|()| word.to_owned());
    let parser: ValueParser = match &choices[..] {
        [] => read.into(),
        choices => PossibleValuesParser::new(choices.iter().map(|&(name, _)| name)).into(),
    };
    let heading = match setting.section {
        Section::Columns => "Columns (lists can be repeated, and take globs)",
        other => other.into(),
    };
    let mut flag = Arg::new(setting.name);
    if field.is_switch {
        // A value is only for turning off what a spec turns on.
        flag = flag.num_args(0..=1).require_equals(true).default_missing_value("yes");
    }
    flag.long(setting.name)
        .short(setting.short)
        .value_name(setting.placeholder)
        .help(help)
        .help_heading(heading)
        .action(if field.is_list { ArgAction::Append } else { ArgAction::Set })
        .value_parser(parser)
        .hide_possible_values(true)
        .allow_negative_numbers(true)
        // Such as -1,2, which gets our own refusal, or the condition -a > 1.
        .allow_hyphen_values((field.is_list && field.is_number) || setting.name == "where")
}

impl<const OF_STUDY: bool> Args for SettingFlags<OF_STUDY> {
    fn augment_args(command: Command) -> Command {
        command.args(Self::settings().map(flag))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<const OF_STUDY: bool> FromArgMatches for SettingFlags<OF_STUDY> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |setting: &'static Setting| {
            Some((setting, matches.get_many::<String>(setting.name)?.cloned().collect()))
        };
        Ok(Self(Self::settings().filter_map(given).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}
