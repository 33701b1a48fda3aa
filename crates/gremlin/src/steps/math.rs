//! `math()`: arithmetic on doubles, with `_` for the traverser and other names looked up as `select()` does.
//!
//! The equation is put in postfix order once, so neither reading nor running it recurses.

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use yanus_graph_codec::Pop;

use super::prelude::*;
use crate::exec::replace_values;
use crate::plan::Ring;

type Unary = fn(f64) -> f64;

const FUNCTIONS: [(&str, Unary); 19] = [
    ("abs", f64::abs),
    ("acos", f64::acos),
    ("asin", f64::asin),
    ("atan", f64::atan),
    ("cbrt", f64::cbrt),
    ("ceil", f64::ceil),
    ("cos", f64::cos),
    ("cosh", f64::cosh),
    ("exp", f64::exp),
    ("floor", f64::floor),
    ("log", f64::ln),
    ("log10", f64::log10),
    ("log2", f64::log2),
    ("signum", |number| f64::from(i8::from(number > 0.0) - i8::from(number < 0.0))),
    ("sin", f64::sin),
    ("sinh", f64::sinh),
    ("sqrt", f64::sqrt),
    ("tan", f64::tan),
    ("tanh", f64::tanh),
];

#[derive(Clone, Copy)]
enum Term {
    Number(f64),
    Variable(usize),
    Unary(Unary),
    Binary(char),
}

/// How tightly an operator binds. A function with no brackets takes all that follows it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Binding {
    Function,
    Sum,
    Product,
    Sign,
    Power,
}

pub(crate) struct Math {
    terms: Vec<Term>,
    /// In the order in which they first come, which is the order of their `by()`.
    variables: IndexSet<SmolStr, RandomState>,
    ring: Ring,
}

impl Math {
    pub(crate) fn compile(call: Call<'_>, compiler: &mut Compiler) -> Result<Self> {
        let equation = call.optional_string()?.ok_or_else(|| call.takes("an equation"))?;
        let mut math = Self { terms: Vec::new(), variables: IndexSet::default(), ring: Ring::default() };
        math.read(&equation).map_err(|rest| {
            let place = if rest.is_empty() { "its end".into() } else { format!("`{rest:.20}`") };
            GremlinError::Invalid(format!("math() cannot read the equation `{equation:.100}` at {place}"))
        })?;
        math.variables.iter().for_each(|name| compiler.need_label(&name.clone().into()));
        Ok(math)
    }

    /// Fails with the text from the fault on.
    fn read<'a>(&mut self, equation: &'a str) -> Result<(), &'a str> {
        // Operators that wait for their operands. `None` is an open bracket.
        let mut waiting: Vec<Option<(Binding, Term)>> = Vec::new();
        let (mut rest, mut after_operand) = (equation.trim_start(), false);
        while let Some(first) = rest.chars().next() {
            let word = &rest[..word_length(rest).max(first.len_utf8())];
            match (first, after_operand) {
                ('(' | '[' | '{', false) => waiting.push(None),
                (')' | ']' | '}', true) => {
                    self.release(&mut waiting, |_| true);
                    waiting.pop().ok_or(rest)?;
                    let function = waiting.pop_if(|last| matches!(last, Some((Binding::Function, _))));
                    self.terms.extend(function.flatten().map(|(_, term)| term));
                }
                ('+', false) => {}
                ('-', false) => waiting.push(Some((Binding::Sign, Term::Unary(|number| -number)))),
                ('+' | '-' | '*' | '/' | '%' | '^', true) => {
                    let binding = match first {
                        '+' | '-' => Binding::Sum,
                        '^' => Binding::Power,
                        _ => Binding::Product,
                    };
                    self.release(&mut waiting, |earlier| earlier >= binding && binding != Binding::Power);
                    waiting.push(Some((binding, Term::Binary(first))));
                    after_operand = false;
                }
                ('0'..='9' | '.', false) => {
                    self.terms.push(Term::Number(word.parse().map_err(|_| rest)?));
                    after_operand = true;
                }
                ('a'..='z' | 'A'..='Z' | '_', false) => match FUNCTIONS.iter().find(|(name, _)| *name == word) {
                    Some(&(_, function)) => waiting.push(Some((Binding::Function, Term::Unary(function)))),
                    None => {
                        self.terms.push(Term::Variable(self.variables.insert_full(word.into()).0));
                        after_operand = true;
                    }
                },
                _ => return Err(rest),
            }
            rest = rest[word.len()..].trim_start();
        }
        self.release(&mut waiting, |_| true);
        if after_operand && waiting.is_empty() { Ok(()) } else { Err(rest) }
    }

    /// Moves waiting operators to the terms, as far as the last open bracket.
    fn release(&mut self, waiting: &mut Vec<Option<(Binding, Term)>>, is_due: impl Fn(Binding) -> bool) {
        while let Some(Some((_, term))) = waiting.pop_if(|last| last.is_some_and(|(binding, _)| is_due(binding))) {
            self.terms.push(term);
        }
    }

    fn solve(&self, variables: &[f64], stack: &mut Vec<f64>) -> Result<f64> {
        for term in &self.terms {
            let mut operand = || stack.pop().unwrap_or_default();
            let result = match *term {
                Term::Number(number) => number,
                Term::Variable(index) => variables[index],
                Term::Unary(function) => function(operand()),
                Term::Binary(operator) => match (operator, operand(), operand()) {
                    ('/' | '%', 0.0, _) => return Err(GremlinError::Evaluation("Division by zero!".into())),
                    ('+', right, left) => left + right,
                    ('-', right, left) => left - right,
                    ('*', right, left) => left * right,
                    ('/', right, left) => left / right,
                    ('%', right, left) => left % right,
                    (_, right, left) => left.powf(right),
                },
            };
            stack.push(result);
        }
        Ok(stack.pop().unwrap_or_default())
    }
}

/// The length of the name or number that starts the text.
fn word_length(text: &str) -> usize {
    let is_number = text.starts_with(|first: char| first.is_ascii_digit() || first == '.');
    let mut previous = ' ';
    let ends = |character: char| {
        let in_exponent = matches!((std::mem::replace(&mut previous, character), character), ('e' | 'E', '+' | '-'));
        !(character.is_ascii_alphanumeric() || character == '_' || is_number && (character == '.' || in_exponent))
    };
    text.find(ends).unwrap_or(text.len())
}

impl Step for Math {
    transform!(Traits::PER_TRAVERSER);

    fn children(&mut self) -> Vec<&mut Plan> {
        self.ring.plans()
    }

    fn modulate(&mut self, call: Call<'_>, compiler: &mut Compiler) -> Result<()> {
        self.ring.push(call, compiler)
    }
}

#[async_trait]
impl Transform for Math {
    async fn apply(&self, run: &mut Run<'_>, scope: &Scope, batch: &mut Batch) -> Result<()> {
        let width = self.variables.len();
        run.budget.allows(batch.len() * width * size_of::<f64>())?;
        let (mut numbers, mut complete) = (vec![0.0; batch.len() * width], vec![true; batch.len()]);
        for (position, name) in self.variables.iter().enumerate() {
            let by = self.ring.at(position);
            let values = if name == "_" {
                by.evaluate(run, scope, batch).await?
            } else {
                let found = run.scoped(batch, &name.clone().into(), Pop::Last).await?;
                by.evaluate_values(run, scope, found.into_iter().map(Option::unwrap_or_default).collect()).await?
            };
            for (index, value) in values.into_iter().enumerate() {
                match value.filter(|_| complete[index]) {
                    None => complete[index] = false,
                    Some(value) => {
                        numbers[index * width + position] = value.as_f64().ok_or_else(|| {
                            let found = value.type_name();
                            GremlinError::Evaluation(format!(
                                "The variable {name} for math() step must resolve to a Number, not {found}"
                            ))
                        })?;
                    }
                }
            }
        }
        run.worked(batch.len() * self.terms.len()).await?;
        let mut stack = Vec::new();
        let solved = complete.into_iter().enumerate().map(|(index, complete)| {
            complete.then(|| self.solve(&numbers[index * width..][..width], &mut stack).map(Value::Double)).transpose()
        });
        let values: Vec<_> = solved.collect::<Result<_>>()?;
        replace_values(batch, values, run.paths);
        Ok(())
    }
}
