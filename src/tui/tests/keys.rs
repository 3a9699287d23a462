//! What keys do to the spec, and which work they ask for.

use crossterm::event::{KeyEventKind, MouseButton, MouseEvent, MouseEventKind};

use super::*;
use crate::error::Error;
use crate::spec::Penalty;
use crate::tui::state::{Control, FolderEntry, OpenTable};

impl Dashboard {
    pub fn command(&self) -> String {
        self.app.spec.command()
    }

    pub fn take<T>(&mut self, pick: impl Fn(Work) -> Option<T>) -> Vec<T> {
        self.asked.drain(..).filter_map(pick).collect()
    }

    fn click(&mut self, text: &str) -> &mut Self {
        let screen = self.screen(120, 40);
        let (line, row) = screen.lines().zip(0..).find(|(line, _)| line.contains(text)).unwrap();
        let column = line[..line.find(text).unwrap()].width() as u16;
        let (kind, modifiers) = (MouseEventKind::Down(MouseButton::Left), KeyModifiers::NONE);
        self.send(Message::Input(Event::Mouse(MouseEvent { kind, column, row, modifiers })))
    }
}

#[test]
fn each_role_has_a_key_and_shows_in_the_command() {
    let mut dashboard = Dashboard::with_table(&["y", "d", "z", "x", "out", "c", "w", "g", "f"]);
    dashboard.press("y j d j z j x K # j j c j w j b j F").press("f").answer("x > 1");
    assert_eq!(
        dashboard.command(),
        "cdml fit clinic.csv --where 'x > 1' -y y -d d -z z -x x --keep x --categorical x \
         --cluster c --weights w --fold-column f --groups g --model pliv"
    );
    assert_eq!(dashboard.press("R").command(), "cdml fit clinic.csv --where 'x > 1'");
}

#[test]
fn a_second_cluster_makes_two_ways_and_a_third_starts_again() {
    let mut dashboard = Dashboard::with_table(&["a", "b c", "d"]);
    assert_eq!(dashboard.press("c j c").command(), "cdml fit clinic.csv --cluster 'a,b c'");
    assert_eq!(dashboard.press("j c").command(), "cdml fit clinic.csv --cluster d");
}

#[test]
fn a_column_gives_up_its_old_role_for_a_new_one() {
    let mut dashboard = Dashboard::with_table(&["a", "b", "c"]);
    assert_eq!(
        dashboard.press("y j x y k d d G space").command(),
        "cdml fit clinic.csv -y b --exclude a,c"
    );
}

#[test]
fn a_column_that_loses_its_role_is_left_out_until_it_is_asked_for() {
    for (key, flag) in [("y", "-y"), ("d", "-d"), ("w", "--weights"), ("F", "--fold-column")] {
        let mut dashboard = Dashboard::with_table(&["a", "b", "c"]);
        dashboard.press(&format!("{key} j {key}")).shows("a was the").shows("left out");
        assert_eq!(dashboard.app.spec.data.exclude, ["a"]);
        assert_eq!(dashboard.press("k space").command(), format!("cdml fit clinic.csv {flag} b"));
    }
    let mut dashboard = Dashboard::with_table(&["a", "b", "c"]);
    assert_eq!(dashboard.press("z z").command(), "cdml fit clinic.csv --exclude a");
}

#[test]
fn supplied_predictions_stand_alone_until_the_stack_is_chosen() {
    let mut dashboard = Dashboard::with_table(&["a"]);
    dashboard.press("2 /").answer("nuisances").answer("own.csv");
    assert!(dashboard.screen(120, 40).contains("supplied"));
    dashboard.press("/").answer("learner").answer("stack");
    assert_eq!(dashboard.command(), "cdml fit clinic.csv --learner stack --nuisances own.csv");
}

#[test]
fn a_list_setting_takes_several_entries() {
    let mut dashboard = Dashboard::with_table(&["a", "b"]);
    dashboard.press("M").answer("a=-9,99; b=none");
    assert_eq!(dashboard.app.spec.data.missing, ["a=-9,99", "b=none"]);
}

#[test]
fn ranges_and_searches_choose_among_five_thousand_columns() {
    let names: Vec<String> = (0..5000).map(|index| format!("v{index}")).collect();
    let columns: Vec<(&str, &[f64])> =
        names.iter().map(|name| (&**name, &[1.0, 2.0][..])).collect();
    let table = crate::data::from_columns("wide", &columns).unwrap();
    let mut dashboard = Dashboard::with_open(OpenTable::new(table));
    dashboard.press("y j d k v j j j x /").answer("v499").press("a");
    let found = (4990..5000).map(|index| format!(",v{index}")).collect::<String>();
    assert_eq!(dashboard.app.spec.data.features, [format!("v2,v3,v499{found}")]);
    dashboard.press("esc g v G x").shows("5,000 of 5,000");
    assert_eq!(dashboard.app.spec.data.features.join(",").split(',').count(), 4998);
    assert!(dashboard.press("a").app.spec.data.features.is_empty());
}

#[test]
fn a_derived_column_takes_a_role_and_loses_it_when_removed() {
    let mut dashboard = Dashboard::with_table(&["a", "b"]);
    dashboard
        .press("n")
        .answer("log(a)")
        .shows("then the expression")
        .answer("c=log(a)")
        .shows("3 columns")
        .press("y");
    assert_eq!(dashboard.command(), "cdml fit clinic.csv --derive 'c=log(a)' -y c");
    let range = dashboard.work().app.viewed().unwrap().profiles[2].summary.clone();
    dashboard.shows_at((200, 50), &range);
    assert_eq!(dashboard.press("n").answer("").command(), "cdml fit clinic.csv");
}

#[test]
fn a_late_verdict_on_an_older_choice_is_ignored() {
    let mut dashboard = Dashboard::with_table(&made_up::COLUMNS);
    let older = dashboard.press("y j d").app.spec.clone();
    let newer = dashboard.press("j space").app.spec.clone();
    dashboard.send(Message::Checked(older, Ok(made_up::description()))).shows("Checking");
    dashboard.send(Message::Checked(newer, Err(Error::Input("weight leaks: use --keep".into()))));
    dashboard.shows("weight leaks").shows("use [K] keep").press("enter");
    assert!(dashboard.take(|work| matches!(work, Work::Start(..)).then_some(())).is_empty());
}

#[test]
fn a_setting_refuses_a_bad_value_and_is_cleared_once_it_has_no_use() {
    let mut dashboard = Dashboard::with_table(&["a", "b"]);
    dashboard.press("2 /").answer("gamma").answer("-1").shows("must be from 0").answer("0, 2");
    assert_eq!(dashboard.command(), "cdml fit clinic.csv --gamma 0,2");
    dashboard.press("/").answer("learner").answer("lasso").shows("cleared: gamma");
    assert_eq!(dashboard.command(), "cdml fit clinic.csv --learner lasso");
    assert_eq!(
        dashboard.press("/").answer("preset").answer("paper").command(),
        "cdml fit clinic.csv --preset paper"
    );
}

#[test]
fn the_entry_for_a_whole_folder_opens_it_as_a_table() {
    let whole = FolderEntry { name: "all 2 parts".into(), path: "/sales".into(), bytes: Some(5) };
    let mut dashboard = Dashboard::new(Start::Picker);
    dashboard.send(Message::Browsed("/sales".into(), Some(Ok(vec![whole]))));
    assert_eq!(dashboard.press("end enter").command(), "cdml fit /sales");
}

#[test]
fn settings_are_named_before_a_fit_and_do_not_follow_to_another_table() {
    let mut dashboard = Dashboard::at_work();
    let spec = dashboard.press("2 /").answer("model").answer("ate").press("1").app.spec.clone();
    dashboard.send(Message::Checked(spec, Ok(made_up::description()))).shows("Model: model ate");
    dashboard.send(Message::Browsed("other.csv".into(), None));
    assert_eq!(dashboard.command(), "cdml fit other.csv");
}

#[test]
fn an_export_refuses_the_name_of_another_format_and_ends_the_marks() {
    let mut dashboard = Dashboard::at_work();
    dashboard.press("6 j space space e").shows("Export runs 6, 5").answer("html");
    dashboard.answer("x.tex").shows("end it in .html").answer("x.html");
    let paths = |work| if let Work::Export(export) = work { Some(export.path) } else { None };
    let [path] = dashboard.take(paths).try_into().unwrap();
    dashboard.send(Message::Exported(path)).press("k e").shows("Export run 5");
}

#[test]
fn the_runs_tab_never_shows_the_list_of_an_earlier_visit() {
    let mut dashboard = Dashboard::at_work();
    dashboard.press("6").shows("baseline").history = None;
    dashboard.press("3 6").shows("Listing the runs");
}

#[test]
fn another_sheet_reads_the_file_again_and_another_role_does_not() {
    let mut dashboard = Dashboard::with_table(&["a", "b"]);
    dashboard.asked.clear();
    dashboard.press("y S").answer("2019");
    let sheets =
        dashboard.take(|work| if let Work::Open(data) = work { Some(data.sheet) } else { None });
    assert_eq!(sheets, [Some("2019".into())]);
}

#[test]
fn a_path_that_the_fit_left_out_is_trained_a_point_at_a_time_once_it_is_looked_at() {
    let (mut dashboard, mut run) = (Dashboard::with_table(&["a", "b"]), made_up::finished());
    let own = run.state.fit.as_mut().and_then(|fit| fit.gamma.as_mut()).unwrap();
    (own.value, own.tuned) = (0.0, false);
    run.state.gammas.retain(|point| point.gamma <= 3.0);
    let what_if = |work| if let Work::WhatIf { gamma, .. } = work { Some(gamma) } else { None };
    let tried =
        |gamma, answer| Message::Tried { run: "7".into(), gamma, penalty: Penalty::Errors, answer };
    assert!(dashboard.show(run).press("3").take(what_if).is_empty());
    assert_eq!(dashboard.press("4 4").take(what_if), [10.0]);
    assert_eq!(dashboard.send(tried(10.0, Ok(made_up::point(10.0)))).take(what_if), [30.0]);
    dashboard.send(tried(30.0, Err(crate::error::Error::Failure("out of memory".into()))));
    assert!(dashboard.shows("out of memory").take(what_if).is_empty());
}

#[test]
fn only_a_gamma_that_is_new_is_fitted_and_adopting_it_starts_a_run() {
    let mut dashboard = Dashboard::at_work();
    let what_if = |work| if let Work::WhatIf { gamma, .. } = work { Some(gamma) } else { None };
    assert_eq!(
        dashboard.press("4 right right right").shows("Training on").take(what_if),
        [0.5, 2.0]
    );
    let answer = Ok(made_up::point(2.0));
    dashboard.send(Message::Tried {
        run: "7".into(),
        gamma: 2.0,
        penalty: Penalty::Covariance,
        answer,
    });
    // The log has not caught up with the answer yet.
    dashboard.send(Message::Followed("7".into(), Ok(Box::new(made_up::finished()))));
    assert!(
        dashboard.press("left right").shows("θ̂ = 5.16").shows("θ̂ = 8.30").take(what_if).is_empty()
    );
    let adopted = dashboard
        .press("a")
        .take(|work| if let Work::Adopt(_, spec) = work { spec.method.gamma } else { None });
    assert_eq!(adopted, [vec![2.0]]);
}

#[test]
fn a_run_is_deleted_only_after_a_yes() {
    let mut dashboard = Dashboard::at_work();
    let removed =
        |work| if let Work::Control(id, Control::Remove) = work { Some(id) } else { None };
    assert!(dashboard.press("6 j d enter d n d esc").take(removed).is_empty());
    assert_eq!(dashboard.press("d").shows("Delete run 6").press("y").take(removed), ["6"]);
}

#[test]
fn the_runs_tab_steers_the_run_under_its_cursor() {
    let control =
        |work| if let Work::Control(id, control) = work { Some((id, control)) } else { None };
    let asked = Dashboard::at_work().press("6 s j s r G r").take(control);
    assert_eq!(asked, [("7".into(), Control::Stop), ("4".into(), Control::Resume)]);
}

#[test]
fn the_footer_and_the_palette_offer_only_what_works_now() {
    let mut dashboard = Dashboard::at_work();
    let footer =
        |dashboard: &mut Dashboard| dashboard.screen(120, 40).lines().last().unwrap().to_owned();
    assert!(
        footer(&mut dashboard).contains("e export") && !footer(&mut dashboard).contains("pause")
    );
    dashboard.press(":").answer("pause").shows("Nothing matches").press("esc");
    dashboard.show(made_up::running());
    assert!(
        footer(&mut dashboard).contains("p pause") && !footer(&mut dashboard).contains("export")
    );
    let control = |work| if let Work::Control(_, control) = work { Some(control) } else { None };
    assert_eq!(dashboard.press(":").answer("pause").take(control), [Control::Pause]);
}

#[test]
fn clicks_choose_tabs_rows_and_footer_keys_and_a_key_release_does_nothing() {
    let mut dashboard = Dashboard::at_work();
    dashboard.click("1 Data").click("weight  ").click("space in/out");
    let release = KeyEvent { kind: KeyEventKind::Release, ..key("space") };
    assert_eq!(
        dashboard.send(Message::Input(Event::Key(release))).app.spec.data.exclude,
        ["weight"]
    );
}

#[test]
fn the_manual_lists_every_key() {
    let manual = include_str!("../../../docs/dashboard.md");
    let app = Dashboard::at_work().app;
    let groups = crate::tui::tabs::TABS
        .iter()
        .flat_map(|tab| tab.groups.iter().copied())
        .chain(app.groups());
    for action in groups.flat_map(|group| group.actions) {
        assert!(
            manual.contains(&format!("`{}`", action.key())),
            "{}: {}",
            action.key(),
            action.help
        );
    }
}
