//! Resolves names and checks types. An error costs the statement that it is in, and marks its function as broken.

mod calls;
mod constants;
mod declarations;
mod expressions;
mod functions;
mod names;
mod statements;
mod types;

use std::cmp::Ordering;
use std::collections::BTreeMap;

use pathlens_ir::{Layout, Span, Survey, SymbolId, Type, TypeId, Types};
use rustc_hash::{FxHashMap, FxHashSet};

use self::functions::Frame;
use self::names::Binding;
use crate::limits;
use crate::syntax::{Source, error, too_many_problems};
use crate::typed::Module;

/// Something is wrong, and has been reported.
#[derive(Clone, Copy)]
struct Reported;

type Checked<T> = Result<T, Reported>;

struct Checker<'s> {
    source: &'s Source<'s>,
    module: Module,
    void: TypeId,
    /// The top level, then each open block.
    scopes: Vec<FxHashMap<&'s str, Binding>>,
    /// The functions that have a `requires`.
    demanding: FxHashSet<&'s str>,
    frame: Frame,
    depth: usize,
    /// The bytes of the globals so far.
    data_size: usize,
    /// The symbol for [`crate::ACTUAL_VALUE`], once a test needs it.
    actual: Option<SymbolId>,
}

/// Unless it `keeps_tests`, they leave nothing but their problems.
pub(crate) fn check<'s>(source: &'s Source<'s>, keeps_tests: bool) -> Module {
    let mut types = Types::new(Layout::natural(8));
    let int = types.intern(Type::Int { name: "int".into(), signed: true, layout: Layout::natural(8) });
    let bool = types.intern(Type::Bool);
    let (bool, void) =
        (types.intern(Type::Alias { name: "bool".into(), of: bool, align: None }), types.intern(Type::Void));
    let problems =
        source.items.iter().filter_map(|item| item.error.clone()).chain(source.refusal.clone()).collect();
    let survey = Survey { problems, ..Survey::default() };
    let module = Module { types, int, bool, symbols: vec![], bodies: BTreeMap::new(), tests: vec![], survey };
    let mut checker = Checker {
        source,
        module,
        void,
        scopes: vec![FxHashMap::default()],
        demanding: FxHashSet::default(),
        frame: Frame::default(),
        depth: 0,
        data_size: 0,
        actual: None,
    };
    let items = |keywords: &'static [&str]| {
        source.items.iter().filter(move |item| keywords.contains(&source.text_of(item.keyword)))
    };
    items(&["record", "const", "let"]).for_each(|item| checker.declare_data(item));
    let functions: Vec<_> =
        items(&["fn"]).filter_map(|item| Some((item, checker.declare_function(item)?))).collect();
    functions.into_iter().for_each(|(item, id)| checker.define_function(item, id));
    items(&["test"]).for_each(|item| checker.test(item, keeps_tests));
    checker.module.survey.problems.sort_by_key(|problem| problem.span);
    checker.module.survey.declarations.sort_by_key(|declaration| declaration.span);
    checker.module
}

impl Checker<'_> {
    fn report<T>(&mut self, span: Span, message: impl Into<String>) -> Checked<T> {
        let problems = &mut self.module.survey.problems;
        match problems.len().cmp(&limits::PROBLEMS) {
            Ordering::Less => problems.push(error(span, message)),
            Ordering::Equal => problems.push(too_many_problems(span)),
            Ordering::Greater => {}
        }
        Err(Reported)
    }

    fn nested<T>(&mut self, span: Span, work: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        if self.depth >= limits::DEPTH {
            return self.report(
                span,
                format!(
                    "this nests more than {} deep; move a part into a variable or a function",
                    limits::DEPTH
                ),
            );
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }
}

/// Unlike `collect`, it goes on after an error, so that each is reported.
fn all<T>(results: impl IntoIterator<Item = Checked<T>>) -> Checked<Vec<T>> {
    Vec::from_iter(results).into_iter().collect()
}
