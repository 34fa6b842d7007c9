//! What a test does with its handles after the call: it asks their accessors, and calls their destructors. Each step is
//! tried on the concrete engine first.

use pathlens_flow::{Aide, Role, Service, aides, role};
use pathlens_ir::{Program, SymbolRef, TypeRef};
use pathlens_search::scene::{Act, Argument, Deed, Variable, Yield};
use pathlens_search::{Datum, Rehearsal, Remains, Root, Scene};

use super::arguments::number;
use super::constructs;
use crate::check::Check;
use crate::draft::Needs;
use crate::naming::{Scope, past_macros};
use crate::reading::scene_of;
use crate::storage::Form;
use crate::values::Values;
use crate::{Case, literal};

/// How many accessors of one handle are tried, and how many answers a test checks.
const MOST_ASKED: usize = 12;
const MOST_CHECKED: usize = 3;
const INDEXES: u64 = 3;

pub(crate) struct Tail {
    pub(crate) lines: Vec<String>,
    /// The variable that the result has to be kept in.
    pub(crate) result: Option<String>,
    pub(crate) strands_memory: bool,
}

struct Handle<'a> {
    variable: Variable,
    /// As an argument.
    text: String,
    aides: Vec<&'a Aide>,
}

struct Epilogue<'a> {
    values: Values<'a>,
    rehearsal: Rehearsal<'a>,
    /// Up to the call, which keeps its result if that is a pointer.
    scene: Scene,
    after_call: Remains,
}

impl Tail {
    /// `arranged` are the test's statements up to its call. `None` unless calls build its state, or it is a constructor's.
    pub(crate) fn new(
        case: &Case,
        values: Values,
        arranged: &[String],
        is_fresh: bool,
        scope: &mut Scope,
        needs: &mut Needs,
    ) -> Option<Self> {
        let (program, function, test) = (case.program, case.function, values.test);
        let is_built = test.seed.scene().is_some();
        let mut all = aides(program, function, &needs.units);
        // A handle that the function only needs for another has its destructor beside its constructor.
        let first = test.seed.scene().and_then(|it| program.find(it.0.first()?.function()?));
        let mut ends = first.map(|at| aides(program, at, &needs.units)).unwrap_or_default();
        ends.retain(|it| {
            it.service == Service::Ends && all.iter().all(|known| known.function != it.function)
        });
        all.extend(ends);
        all.retain(|it| it.function != function);
        let is_constructor =
            !values.is_exhaustive && all.iter().any(|it| constructs(program, function, &it.sort));
        if !(is_built || is_constructor && test.outcome.calls.is_empty()) || test.outcome.exit.is_some() {
            return None;
        }
        let (mut scene, mut names) = scene_of(program, function, arranged)?;
        let has_pointer = matches!(&test.outcome.returned[..], [it] if it.steps.is_empty() && matches!(it.value, Datum::Pointer { .. }));
        let returns_one =
            !is_fresh && all.iter().any(|it| role(program, function, &it.sort) == Some(Role::Returns));
        let result = has_pointer || (returns_one && test.outcome.returned.len() > 1);
        let result = result.then(|| (Variable(scene.last_variable() + 1), scope.clone().claim("result")));
        if let Some((variable, name)) = &result {
            scene.0.last_mut()?.deed = Deed::Call(program.key(function).clone(), Yield::Kept(*variable));
            names.push((*variable, name.clone()));
        }
        let mut rehearsal = Rehearsal::new(program, function, &test.seed)?;
        let after_call = rehearsal.play(&scene)?;
        let handles = handles(program, &scene, &names, &all)?;
        let mut epilogue = Epilogue { values, rehearsal, scene, after_call };
        let mut lines = Vec::from_iter(result.as_ref().and_then(|(_, name)| epilogue.text_check(name)));
        if !values.is_exhaustive {
            lines.extend(handles.iter().flat_map(|it| epilogue.questions(it)).take(MOST_CHECKED));
        }
        let (ends, mut left) = epilogue.teardown(&handles);
        let is_ended = |name: &String| ends.iter().any(|it| it.ends_with(&format!("({name});")));
        let is_fresh_block = matches!(test.outcome.returned.first().map(|it| &it.value), Some(Datum::Pointer { object, offset: 0 }) if object.starts_with("new#"));
        let freed =
            result.as_ref().filter(|(_, name)| is_built && left == 1 && is_fresh_block && !is_ended(name));
        left -= usize::from(freed.is_some());
        lines.extend(freed.map(|(_, name)| format!("PL_FREE({name});")).into_iter().chain(ends));
        if !is_built && (left > 0 || lines.is_empty()) {
            return None;
        }
        needs.units.extend(
            all.iter()
                .filter(|it| lines.iter().any(|line| line.contains(&*program.symbol(it.function).name)))
                .map(|it| it.function.unit),
        );
        Some(Self { lines, result: result.map(|_| scope.claim("result")), strands_memory: left > 0 })
    }
}

/// Each variable that a call constructs, with the functions for its sort.
fn handles<'a>(
    program: &Program,
    scene: &Scene,
    names: &[(Variable, String)],
    all: &'a [Aide],
) -> Option<Vec<Handle<'a>>> {
    let mut handles = vec![];
    for declared in scene.variables(program)? {
        let act = &scene.0[declared.act];
        let maker = program.find(act.function()?)?;
        let is_place = |at: usize| matches!(act.arguments.get(at), Some(Argument::Fresh(it) | Argument::Blank(it)) if *it == declared.variable);
        let is_kept = matches!(act.deed, Deed::Call(_, Yield::Kept(it)) if it == declared.variable);
        let suits = |aide: &&Aide| match role(program, maker, &aide.sort) {
            Some(Role::Stores(at) | Role::Initializes(at)) if !is_kept => is_place(at),
            made => {
                is_kept
                    && (made == Some(Role::Returns)
                        || aide.sort.suits(program.types(declared.ty), declared.ty.id))
            }
        };
        let name = &names.iter().find(|(it, _)| *it == declared.variable)?.1;
        handles.push(Handle {
            variable: declared.variable,
            text: declared.passed(program, name),
            aides: all.iter().filter(suits).collect(),
        });
    }
    Some(handles)
}

impl Epilogue<'_> {
    /// That of a result which is a string.
    fn text_check(&self, result: &str) -> Option<String> {
        let ty = self.values.test.outcome.returned.first()?.ty;
        let types = self.values.types(ty);
        types.pointee(ty.id).filter(|it| types.is_plain_char(*it))?;
        self.values.check(result, &Datum::Text(self.after_call.text.clone()?), Some(ty))
    }

    /// Those whose answers the call has changed, or else the first, if neither the result nor a variable of the test says anything.
    fn questions(&mut self, handle: &Handle) -> Vec<String> {
        let (mut changed, mut usual) = (vec![], vec![]);
        let earlier = Scene(self.scene.0[..self.scene.0.len() - 1].to_vec());
        let mut asked =
            Vec::from_iter(handle.aides.iter().filter(|it| it.service != Service::Ends).take(MOST_ASKED));
        asked.sort_by_key(|it| it.service == Service::TellsAt);
        let mut shifts = vec![];
        for aide in asked {
            let indexes = if aide.service == Service::TellsAt {
                Vec::from_iter((0..INDEXES).map(Some))
            } else {
                vec![None]
            };
            for index in indexes {
                let arguments =
                    [Argument::Handle(handle.variable)].into_iter().chain(index.map(Argument::Number));
                let [after, before] = [&self.scene, &earlier]
                    .map(|it| self.followed(it, aide.function, arguments.clone().collect()));
                let Some((now, number)) = self.answer(&after, aide.function, handle, index) else { break };
                let then = self.answer(&before, aide.function, handle, index);
                let shift = then.as_ref().map(|it| number.wrapping_sub(it.1));
                if then.is_some_and(|it| it.0 == now) {
                    usual.extend(index.is_none().then_some((now, after)));
                } else if index.is_none() {
                    shifts.extend(shift);
                    changed.push((now, after));
                } else if !earlier.0.is_empty() && shift.is_none_or(|it| !shifts.contains(&it)) {
                    // One that only moves along with a size tells nothing more.
                    changed.push((now, after));
                }
            }
        }
        let (test, returned) = (self.values.test, &self.values.test.outcome.returned);
        let has_answer =
            returned.iter().any(|it| it.value.bits().is_some() || self.after_call.text.is_some());
        let has_output = test.outcome.writes.iter().any(|it| match it.root {
            Root::Object(at) => {
                self.values.storage[at].form != Form::Unreached && test.objects[at].way.is_none()
            }
            _ => false,
        });
        let (all, most) = if changed.is_empty() && !has_answer && !has_output {
            (usual, 1)
        } else {
            (changed, MOST_CHECKED)
        };
        let steady = all.into_iter().filter(|(_, scene)| self.rehearsal.steadiness(scene).is_some());
        steady.map(|(check, _)| check).take(most).collect()
    }

    /// The check of what an accessor says, whose call ends a scene, and that as a number.
    fn answer(
        &mut self,
        scene: &Scene,
        accessor: SymbolRef,
        handle: &Handle,
        index: Option<u64>,
    ) -> Option<(String, u64)> {
        let (program, own) = (self.values.program, self.values.program.type_of(accessor));
        let seen = self.rehearsal.play(scene)?;
        let is_quiet = seen.calls == self.after_call.calls || scene.0.len() <= self.scene.0.len();
        let returns: TypeRef = own.with(program.types(own).signature(own.id).filter(|_| is_quiet)?.returns);
        let call = format!(
            "{}({}{})",
            self.name(accessor),
            handle.text,
            index.map(|it| format!(", {it}")).unwrap_or_default()
        );
        let (check, expected) = match program.types(returns).scalar(returns.id)? {
            pathlens_ir::Scalar::Pointer if seen.result == 0 => (Check::Pointer, "NULL".into()),
            pathlens_ir::Scalar::Pointer => (Check::Text, literal::string(&seen.text?)),
            ty => (
                if ty.is_signed() { Check::Int } else { Check::Unsigned },
                number(program, returns, seen.result),
            ),
        };
        Some((check.spelled(self.values.framework, &[&call, &expected]), seen.result))
    }

    /// The calls that leave the fewest blocks, and how many that is. One handle may own another, so both orders are tried.
    fn teardown(&mut self, handles: &[Handle]) -> (Vec<String>, usize) {
        let orders = [Vec::from_iter(handles), Vec::from_iter(handles.iter().rev())];
        let ends = orders.map(|order| {
            let (mut scene, mut lines, mut left) = (self.scene.clone(), vec![], self.after_call.live_blocks);
            for handle in order {
                for aide in handle.aides.iter().filter(|it| it.service == Service::Ends) {
                    let longer =
                        self.followed(&scene, aide.function, vec![Argument::Handle(handle.variable)]);
                    let seen = (left > 0).then(|| self.rehearsal.play(&longer)).flatten();
                    if let Some(seen) =
                        seen.filter(|it| it.live_blocks < left && it.calls == self.after_call.calls)
                    {
                        lines.push(format!("{}({});", self.name(aide.function), handle.text));
                        (scene, left) = (longer, seen.live_blocks);
                        break;
                    }
                }
            }
            (lines, left)
        });
        ends.into_iter().min_by_key(|(_, left)| *left).unwrap_or_default()
    }

    fn followed(&self, scene: &Scene, function: SymbolRef, arguments: Vec<Argument>) -> Scene {
        let deed = Deed::Call(self.values.program.key(function).clone(), Yield::Dropped);
        Scene(scene.0.iter().cloned().chain([Act { deed, arguments, times: 1 }]).collect())
    }

    fn name(&self, function: SymbolRef) -> String {
        past_macros(self.values.program.unit(function), &self.values.program.symbol(function).name)
    }
}
