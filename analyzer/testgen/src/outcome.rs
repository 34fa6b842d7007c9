//! The checks of what a call has returned and written, as far as its caller can see that.

use pathlens_ir::{SymbolRef, TypeRef};
use pathlens_search::{Binding, Datum, ObjectKind, Root, Step, Test};

use crate::check::Check;
use crate::inputs::is_stream;
use crate::naming::Scope;
use crate::places::Place;
use crate::reading::syntax::{declaration, statement};
use crate::sight::{is_capacity, is_message, is_shown};
use crate::storage::{Form, Storage};
use crate::tokens::tokens;
use crate::values::Values;
use crate::{Case, Result, runs};

/// How many checks a test has of what the call wrote, and of each level of blocks behind that.
const MOST_CHECKS: [usize; 2] = [5, 4];
/// So many more may be for slips.
const MOST_FOR_SLIPS: usize = 24;

pub(crate) struct Checker<'a> {
    function: SymbolRef,
    values: Values<'a>,
    /// It comes to name each block once a pointer to that has been checked.
    storage: Vec<Storage>,
    /// Whether the test leaves its state to the library, so that it looks only where a header lets it, and frees nothing.
    is_sealed: bool,
    scope: Scope,
    lines: Vec<String>,
}

impl<'a> Checker<'a> {
    pub(crate) fn new(case: &Case, values: Values<'a>, is_sealed: bool, scope: Scope) -> Self {
        Self {
            function: case.function,
            values,
            storage: values.storage.to_vec(),
            is_sealed,
            scope,
            lines: vec![],
        }
    }

    /// `result` is the variable that holds the result, unless that has been checked.
    pub(crate) fn lines(mut self, result: Option<(String, TypeRef)>) -> Result<Vec<String>> {
        let test = self.values.test;
        self.reach_built_blocks();
        let mut pending = Vec::from_iter(test.outcome.returned.iter().chain(&test.outcome.writes));
        let (mut reached, mut most) = (vec![], MOST_CHECKS[0]);
        loop {
            let is_ready = |it: &&Binding| !matches!(it.root, Root::Object(at) if self.storage[at].form == Form::Unreached);
            let ready: Vec<_>;
            (ready, pending) = pending.into_iter().partition(is_ready);
            if ready.is_empty() {
                break;
            }
            let mut plain = vec![];
            for binding in ready {
                let Some(place) = self.observable(binding, result.as_ref())? else { continue };
                match self.unreached_target(binding) {
                    Some((index, offset)) => reached.extend(self.reach(&place, index, offset)?),
                    None => plain.push((place, binding)),
                }
            }
            let mut checks = runs::checks(self.values(), &plain, &self.scope);
            let says_more = |(_, names): &(_, Vec<&str>)| {
                let is_telling = |name: &&str| test.telling.iter().flatten().any(|it| it == name);
                let mut own = plain.iter().map(|it| it.1).filter(|it| names.contains(&&*it.name));
                names.iter().any(is_telling) || own.any(|it| !is_as_it_began(test, it))
            };
            if !self.values.is_exhaustive && checks.iter().any(says_more) {
                checks.retain(says_more);
            }
            let most = if self.values.is_exhaustive {
                usize::MAX
            } else {
                std::mem::replace(&mut most, MOST_CHECKS[1])
            };
            self.lines.extend(most_telling(checks, most, &test.telling));
        }
        let inputs = (0..test.objects.len())
            .filter(|at| self.values.storage[*at].form == Form::Heap && !test.objects[*at].is_freed);
        let owned = reached.into_iter().rev().filter(|_| !self.is_sealed).chain(inputs);
        let frees = Vec::from_iter(owned.map(|at| format!("PL_FREE({});", self.storage[at].name)));
        Ok(without_idle_names([self.lines, frees].concat()))
    }

    fn values(&self) -> Values<'_> {
        Values { storage: &self.storage, ..self.values }
    }

    /// Names the blocks that earlier calls have made, where the members on the way to them are shown.
    fn reach_built_blocks(&mut self) {
        let objects = &self.values.test.objects;
        for (index, object) in objects.iter().enumerate() {
            let Some(way) = object.way.as_ref().filter(|_| self.storage[index].form == Form::Unreached)
            else {
                continue;
            };
            let root = way.expression.split(['.', '-', '[']).next().unwrap_or_default();
            if way.holders.iter().chain([&object.element]).all(|it| self.is_shown(*it))
                && let Some(variable) = self.scope.variable_for(root)
            {
                (self.storage[index].name, self.storage[index].form) =
                    (format!("{variable}{}", &way.expression[root.len()..]), Form::Heap);
            }
        }
    }

    /// Where a test can read a part of the outcome. It cannot in a static local, or in freed memory.
    fn observable(&self, binding: &Binding, result: Option<&(String, TypeRef)>) -> Result<Option<Place>> {
        let values = self.values();
        let (variable, holder) = match &binding.root {
            Root::Object(index) if !values.test.objects[*index].is_freed => {
                (None, values.test.objects[*index].element)
            }
            Root::Returned => match result {
                Some((name, ty)) => (Some(&**name), *ty),
                None => return Ok(None),
            },
            Root::Global(key) => {
                match values.global(key).ok().filter(|(_, at)| !self.is_sealed || self.is_exported(*at)) {
                    Some((name, at)) => (Some(name), values.program.type_of(at)),
                    None => return Ok(None),
                }
            }
            _ => return Ok(None),
        };
        if !values.is_exhaustive && !self.is_worth_a_check(binding, holder) {
            return Ok(None);
        }
        match (variable, &binding.root) {
            (Some(name), _) => values.in_variable(name, holder, &binding.steps).map(Some),
            (_, Root::Object(index)) => values.in_object(*index, &binding.steps).map(Some),
            _ => Ok(None),
        }
    }

    fn is_worth_a_check(&self, binding: &Binding, holder: TypeRef) -> bool {
        let is_record = self.values.types(holder).record(holder.id).is_some();
        let is_padding = is_record && matches!(binding.steps[..], [Step::Byte(_)]);
        let is_message = matches!(binding.value, Datum::Text(_)) && is_message(binding);
        if self.is_sealed {
            let is_view = is_record && matches!(binding.steps.first(), Some(Step::View { .. }));
            let is_inner = matches!(binding.value, Datum::Symbol { .. }) && binding.root != Root::Returned;
            return self.is_shown(holder) && !is_padding && !is_message && !is_view && !is_inner;
        }
        !is_padding && !is_message && (self.is_shown(holder) || !is_capacity(binding))
    }

    fn is_exported(&self, global: SymbolRef) -> bool {
        let symbol = self.values.program.symbol(global);
        symbol.is_public && symbol.declared_in.index() != 0
    }

    fn is_shown(&self, ty: TypeRef) -> bool {
        is_shown(self.values.program, self.function, ty)
    }

    /// The object and the offset that a pointer leads to, if the test has no address for that.
    fn unreached_target(&self, binding: &Binding) -> Option<(usize, i64)> {
        let Datum::Pointer { object, offset } = &binding.value else { return None };
        let (index, object) = self.values.object(object)?;
        let is_lost = object.is_freed || is_stream(self.values.program, &object.name);
        // A variable and the block that it points to have one name.
        let is_unsure = self.is_sealed
            && object.kind == ObjectKind::Allocated
            && self.values.storage[index].form != Form::Array;
        (is_lost || is_unsure || self.storage[index].form == Form::Unreached).then_some((index, *offset))
    }

    /// Checks that a pointer is set. Gives the block if the test has come to hold it by that.
    fn reach(&mut self, place: &Place, index: usize, offset: i64) -> Result<Option<usize>> {
        let (values, object) = (self.values, &self.values.test.objects[index]);
        let bare = |ty: TypeRef| ty.with(values.types(ty).bare_id(ty.id));
        let is_direct = offset == 0
            && place.ty.and_then(|it| values.pointee(it)).is_some_and(|it| bare(it) == bare(object.element));
        let is_new = self.storage[index].form == Form::Unreached
            && !object.is_freed
            && object.kind == ObjectKind::Allocated;
        let is_held = is_new && (!self.is_sealed || (is_direct && self.is_shown(object.element)));
        let is_read = is_held && values.test.outcome.writes.iter().any(|it| it.root == Root::Object(index));
        let check = if is_read || (self.is_sealed && !place.text.contains(['.', '>'])) {
            Check::Required
        } else {
            Check::True
        };
        self.lines.push(check.spelled(values.framework, &[&format!("{} != NULL", place.text)]));
        if !is_held {
            return Ok(None);
        }
        self.storage[index].form = Form::Heap;
        if is_direct && self.storage[index].element.is_some() {
            self.storage[index].name.clone_from(&place.text);
        } else if offset == 0 && !is_read {
            // It is only to be freed.
            self.storage[index] = Storage { name: place.text.clone(), element: None, form: Form::Heap };
        } else {
            self.storage[index].name = self.scope.claim("block");
            let start =
                if offset == 0 { place.text.clone() } else { format!("((char *){} - {offset})", place.text) };
            self.lines.push(format!("{} = (void *){start};", self.values().declare_pointer(index)?));
        }
        Ok(Some(index))
    }
}

/// A block may have been given a name for checks that were then left out.
fn without_idle_names(lines: Vec<String>) -> Vec<String> {
    let is_used = |at: &usize| {
        let mut later = lines[at + 1..].iter().flat_map(|it| tokens(it));
        declaration(statement(&lines[*at])).is_none_or(|own| later.any(|it| it.text == own.name))
    };
    (0..lines.len()).filter(is_used).map(|at| lines[at].clone()).collect()
}

/// Whether a write puts zero in an element of the test's own that starts as zero.
fn is_as_it_began(test: &Test, write: &Binding) -> bool {
    matches!((&write.root, &write.steps[..]), (Root::Object(at), [Step::Index(_)]) if test.objects[*at].kind != ObjectKind::Allocated)
        && test.is_hollow(write)
}

/// So many of the checks, in their order, and one more for each slip that those would miss. One that expects zero would
/// often pass with no write at all.
fn most_telling(checks: Vec<(String, Vec<&str>)>, most: usize, slips: &[Vec<String>]) -> Vec<String> {
    let expects_zero = |line: &str| [", 0);", "(0, ", "== 0);", "NULL"].iter().any(|it| line.contains(it));
    let mut kept = Vec::from_iter(checks.into_iter().enumerate());
    kept.sort_by_key(|(_, (line, _))| (expects_zero(line), line.matches('[').count()));
    let mut rest = kept.split_off(most.min(kept.len()));
    for changed in slips {
        let shows = |(_, (_, names)): &(_, (_, Vec<&str>))| changed.iter().any(|it| names.contains(&&**it));
        if kept.len() < most.saturating_add(MOST_FOR_SLIPS) && !kept.iter().any(shows) {
            kept.extend(rest.iter().position(shows).map(|at| rest.remove(at)));
        }
    }
    kept.sort();
    kept.into_iter().map(|(_, (line, _))| line).collect()
}
