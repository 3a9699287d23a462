//! The grammar of `--where` and `--derive`.

use winnow::ascii::{Caseless, float};
use winnow::combinator::{
    Infix, Postfix, Prefix, alt, cut_err, delimited, expression, not, opt, peek, preceded, repeat,
    separated, terminated,
};
use winnow::error::{ContextError, ErrMode};
use winnow::prelude::*;
use winnow::token::{none_of, one_of, take_while};

use crate::error::{Result, refuse};
use crate::words::quoted;

/// Parsing and evaluation recurse, so these bound the stack.
const LONGEST: usize = 4000;
const DEEPEST: usize = 100;

#[derive(Clone, Debug, PartialEq)]
pub enum Expression {
    /// NaN for `NA`.
    Number(f64),
    Text(String),
    Column(String),
    Binary(Operator, Box<Self>, Box<Self>),
    Not(Box<Self>),
    In(Box<Self>, Vec<Self>),
    Call(String, Vec<Self>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
    And,
    Or,
}

/// The text that is left, and how deeply the parser is nested.
type Input<'a> = winnow::Stateful<&'a str, usize>;
type Error = ErrMode<ContextError>;

pub fn parse(text: &str) -> Result<Expression> {
    if text.len() > LONGEST {
        refuse!("it has {} characters, and the limit is {LONGEST}", text.len());
    }
    let mut input = Input { input: text, state: 0 };
    let parsed = terminated(whole, spaces).parse_next(&mut input);
    match (parsed, input.input.trim()) {
        _ if input.state > DEEPEST => refuse!("it is nested more than {DEEPEST} deep"),
        (Ok(parsed), "") => Ok(parsed),
        (_, "") => refuse!("it ends too early: a value, a bracket or a quote is missing"),
        (_, rest) => refuse!(
            "it makes no sense from {} on (text goes in \"quotes\", and odd column names in \
             `backticks`)",
            quoted(rest)
        ),
    }
}

/// Splits `NAME=EXPRESSION`.
pub fn definition(text: &str) -> Option<(String, &str)> {
    let mut input = Input { input: text.trim_start(), state: 0 };
    let bare = take_while(1.., |c| c != '=').map(|name: &str| name.trim().to_owned());
    let equals = (spaces, '=', not('='));
    let name = terminated(alt((enclosed('`'), bare)), equals).parse_next(&mut input).ok()?;
    (!name.is_empty() && !name.ends_with(['<', '>', '!'])).then_some((name, input.input))
}

fn whole(input: &mut Input<'_>) -> ModalResult<Expression> {
    let depth = input.state;
    deepen(input)?;
    let parsed = expression(preceded(spaces, operand))
        .prefix(preceded(spaces, prefix))
        .postfix(preceded(spaces, membership))
        .infix(preceded(spaces, infix))
        .parse_next(input)?;
    input.state = depth;
    Ok(parsed)
}

/// Of any kind, since pasted text has no-break spaces.
fn spaces(input: &mut Input<'_>) -> ModalResult<()> {
    take_while(0.., char::is_whitespace).void().parse_next(input)
}

/// Counts a bracket, or an operator that nests.
fn deepen(input: &mut Input<'_>) -> ModalResult<()> {
    input.state += 1;
    if input.state > DEEPEST { Err(ErrMode::Cut(ContextError::new())) } else { Ok(()) }
}

fn prefix<'a>(input: &mut Input<'a>) -> ModalResult<Prefix<Input<'a>, Expression, Error>> {
    let negated = |_: &mut _, value| Ok(binary(Operator::Subtract, Expression::Number(0.0), value));
    let parsed = alt((
        '-'.value(Prefix(13, negated)),
        '+'.value(Prefix(13, |_, value| Ok(value))),
        alt(("!", "~", word("not")))
            .value(Prefix(5, |_, value| Ok(Expression::Not(Box::new(value))))),
    ))
    .parse_next(input)?;
    deepen(input).map(|()| parsed)
}

fn binary(operator: Operator, left: Expression, right: Expression) -> Expression {
    Expression::Binary(operator, Box::new(left), Box::new(right))
}

fn infix<'a>(input: &mut Input<'a>) -> ModalResult<Infix<Input<'a>, Expression, Error>> {
    macro_rules! operator {
        ($side:ident, $power:literal, $name:ident) => {
            Infix::$side($power, |_, left, right| Ok(binary(Operator::$name, left, right)))
        };
    }
    let comparison = alt((
        alt(("==", "=")).value(operator!(Neither, 7, Equal)),
        alt(("!=", "~=", "<>")).value(operator!(Neither, 7, Unequal)),
        "<=".value(operator!(Neither, 7, AtMost)),
        ">=".value(operator!(Neither, 7, AtLeast)),
        '<'.value(operator!(Neither, 7, Less)),
        '>'.value(operator!(Neither, 7, Greater)),
    ));
    alt((
        terminated(alt(("^", "**")), deepen).value(operator!(Right, 15, Power)),
        '*'.value(operator!(Left, 11, Multiply)),
        '/'.value(operator!(Left, 11, Divide)),
        '%'.value(operator!(Left, 11, Remainder)),
        '+'.value(operator!(Left, 9, Add)),
        '-'.value(operator!(Left, 9, Subtract)),
        comparison,
        alt(("&&", "&", word("and"))).value(operator!(Left, 3, And)),
        alt(("||", "|", word("or"))).value(operator!(Left, 1, Or)),
    ))
    .parse_next(input)
}

fn membership<'a>(input: &mut Input<'a>) -> ModalResult<Postfix<Input<'a>, Expression, Error>> {
    fn among(input: &mut Input<'_>, value: Expression) -> ModalResult<Expression> {
        deepen(input)?;
        let list = alt((list('(', ')'), list('[', ']')));
        Ok(Expression::In(Box::new(value), cut_err(preceded(spaces, list)).parse_next(input)?))
    }
    let outside = |input: &mut _, value| Ok(Expression::Not(Box::new(among(input, value)?)));
    alt((
        word("in").value(Postfix(7, among)),
        (word("not"), spaces, word("in")).value(Postfix(7, outside)),
    ))
    .parse_next(input)
}

fn operand(input: &mut Input<'_>) -> ModalResult<Expression> {
    let starts_number = peek(one_of(|c: char| c.is_ascii_digit() || c == '.'));
    alt((
        delimited('(', cut_err(whole), cut_err((spaces, ')'))),
        preceded(starts_number, float).map(Expression::Number),
        alt((enclosed('"'), enclosed('\''))).map(Expression::Text),
        enclosed('`').map(Expression::Column),
        named,
    ))
    .parse_next(input)
}

fn named(input: &mut Input<'_>) -> ModalResult<Expression> {
    let name =
        preceded(not(word("not")), take_while(1.., is_in_name)).parse_next(input)?.to_owned();
    Ok(match opt(preceded(spaces, list('(', ')'))).parse_next(input)? {
        Some(arguments) => Expression::Call(name, arguments),
        None if name == "NA" => Expression::Number(f64::NAN),
        None if name.eq_ignore_ascii_case("true") => Expression::Number(1.0),
        None if name.eq_ignore_ascii_case("false") => Expression::Number(0.0),
        None => Expression::Column(name),
    })
}

fn list<'a>(open: char, close: char) -> impl Parser<Input<'a>, Vec<Expression>, Error> {
    let empty = (spaces, close).value(Vec::new());
    let filled = terminated(separated(1.., whole, (spaces, ',')), (spaces, close));
    preceded(open, cut_err(alt((empty, filled))))
}

/// Text between two quotes, in which the quote itself is doubled.
fn enclosed<'a>(quote: char) -> impl Parser<Input<'a>, String, Error> {
    let letters = repeat(0.., alt((none_of(quote), (quote, quote).value(quote))));
    delimited(quote, letters, cut_err(quote))
}

fn word<'a>(word: &'static str) -> impl Parser<Input<'a>, &'a str, Error> {
    terminated(Caseless(word), not(one_of(is_in_name)))
}

fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '_' | '.' | '#')
}
