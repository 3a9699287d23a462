//! What a column's name or a value's label suggests, where the numbers cannot tell.

/// The lower-case words of a name, split at signs, digits and the humps of `camelCase`.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for letter in name.chars() {
        if letter.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(if letter.is_alphabetic() { letter } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}

fn has(name: &str, list: &str) -> bool {
    words(name).iter().any(|word| list.split(' ').any(|listed| listed == word))
}

fn ends_with(name: &str, list: &str) -> bool {
    words(name).last().is_some_and(|word| has(word, list))
}

pub fn is_id(name: &str) -> bool {
    ends_with(name, "id index key no rownames row obs serial caseid hhid pid")
}

/// Something that holds many rows, and can be treated as a whole.
pub fn is_unit(name: &str) -> bool {
    let units = "cluster school class classroom village site clinic hospital ward state county \
        district region city town store firm plant family household unit person patient subject psu";
    is_id(name) || ends_with(name, units)
}

pub fn is_prose(name: &str) -> bool {
    ends_with(name, "name surname comment comments note notes text")
}

/// A place in the calendar. Durations, such as `weeks` or `survival_time`, can be outcomes.
pub fn is_period(name: &str) -> bool {
    matches!(&words(name)[..], [word] if has(word, "year yr quarter month week day date period wave t"))
}

/// Looser, for where the rows' pattern is the evidence.
pub fn is_time(name: &str) -> bool {
    is_period(name) || ends_with(name, "time year fyear date period wave round visit month quarter")
}

pub fn is_baseline(name: &str) -> bool {
    has(name, "before baseline pre prior prev previous lag lagged initial")
}

pub fn is_gap_flag(name: &str) -> bool {
    has(name, "missing miss mi na isna nan imputed")
}

pub fn is_arm(name: &str) -> bool {
    is_control(name) || has(name, "arm treat treated treatment trt condition")
}

pub fn is_control(name: &str) -> bool {
    has(name, "control ctrl placebo")
}

/// Names of one family, such as `d1` and `d2`, or `got_cash` and `got_food`.
pub fn are_kin(one: &str, other: &str) -> bool {
    let (one, other) = (words(one), words(other));
    one == other || (one.len() > 1 && other.len() > 1 && one[0] == other[0])
}

/// A label that says why there is no answer, such as "Refused" or "-8. Don't know".
pub fn is_no_answer(label: &str) -> bool {
    const WHOLE: [&str; 16] = [
        "dk", "na", "niu", "nap", "iap", "ref", "dkna", "dkrf", "nsnc", "blank", "skip", "skipped",
        "declined", "unknown", "missing", "nsp",
    ];
    const WITHIN: [&str; 25] = [
        "refus",
        "dontknow",
        "donotknow",
        "doesntknow",
        "notknown",
        "noanswer",
        "notanswered",
        "noresponse",
        "nonresponse",
        "notapplicable",
        "inapplicable",
        "doesnotapply",
        "notinuniverse",
        "notasked",
        "notascertained",
        "notreported",
        "notstated",
        "notrecorded",
        "prefernotto",
        "validskip",
        "missingdata",
        "missingvalue",
        "keineangabe",
        "weißnicht",
        "nosabe",
    ];
    // Answers to other questions, such as why an offer fell through, are longer.
    let words = words(label);
    let letters = words.concat();
    // "NA" alone is North America wherever a reader has let it stand.
    words.len() <= 6
        && label != "NA"
        && (WHOLE.contains(&&*letters) || WITHIN.iter().any(|part| letters.starts_with(part)))
}

/// A label such as "97 or more", which says that its code is an amount.
pub fn is_bound(label: &str) -> bool {
    label.contains('+') || has(label, "more over above older top topcode topcoded less under")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_read_word_by_word() {
        assert!(is_id("personID") && is_id("hh_id2") && !is_id("paid"));
        assert!(is_baseline("y_pre") && is_baseline("lagWage") && !is_baseline("premium"));
        assert!(is_period("Year") && !is_period("years") && !is_period("year_income"));
        assert!(are_kin("d1", "d2") && are_kin("got_cash", "got_food") && !are_kin("d", "db"));
    }

    #[test]
    fn labels_that_are_no_answer_are_told_from_answers() {
        for label in ["Refused", "-8. Don’t know", "N.I.U.", "DK/NA", "Prefer not to say"] {
            assert!(is_no_answer(label), "{label}");
        }
        for label in ["None", "No", "Other", "NA", "Missing teeth", "Loan refused", "Nap time"] {
            assert!(!is_no_answer(label), "{label}");
        }
    }
}
