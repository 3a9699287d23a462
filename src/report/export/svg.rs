//! The report's plots as files of their own. They are cut from its page, so that whatever it
//! draws can be saved.

use std::collections::HashSet;

use crate::error::{Result, refuse};
use crate::words::quoted;

/// What `Chart::figure` begins with. Text on the page is escaped, so no name can imitate it.
const FIGURE: &str = "<figure data-name=\"";
const ARTICLE: &str = "<article id=\"";
const LONGEST_NAME: usize = 60;

pub struct Picture {
    /// Fit to be a file's name, without its extension.
    pub name: String,
    pub svg: String,
}

/// In the order of the page. With several runs, the names of a run's own begin with its id.
pub fn pictures(page: &str) -> Vec<Picture> {
    let (mut all, mut taken) = (Vec::new(), HashSet::new());
    let has_several = page.matches(ARTICLE).count() > 1;
    for (at, part) in page.split(ARTICLE).enumerate() {
        let run = part.split('"').next().filter(|_| has_several && at > 0);
        let cut = |rest: &str| {
            let (name, rest) = rest.split_once("\">")?;
            let name = run.map_or(name.into(), |run| format!("{run}-{name}"));
            Some((name, rest.split_inclusive("</svg>").next()?.to_owned() + "\n"))
        };
        for (stem, svg) in part.split(FIGURE).skip(1).filter_map(cut) {
            let mut names = [stem.clone()].into_iter().chain((2..).map(|n| format!("{stem}-{n}")));
            let name = names.find(|name| taken.insert(name.clone())).expect("numbers go on");
            all.push(Picture { name, svg });
        }
    }
    all
}

/// The one that is named, or else the only one.
pub fn pick(all: Vec<Picture>, name: Option<&str>) -> Result<Picture> {
    let names = Vec::from_iter(all.iter().map(|own| own.name.as_str())).join(", ");
    let count = all.len();
    match (all.into_iter().find(|own| name.map_or(count == 1, |name| own.name == name)), name) {
        (Some(found), _) => Ok(found),
        (_, Some(name)) => refuse!("there is no figure {}: choose among {names}", quoted(name)),
        _ => refuse!(
            "an SVG file holds one figure: name a folder for them all, or choose a --figure among {names}"
        ),
    }
}

/// Letters and digits, with dashes for all that lies between them.
pub fn file_name(words: &str) -> String {
    let words = words.to_lowercase();
    let words = words.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let name = Vec::from_iter(words).join("-");
    if name.is_empty() {
        "figure".into()
    } else {
        name[..name.floor_char_boundary(LONGEST_NAME)].into()
    }
}
