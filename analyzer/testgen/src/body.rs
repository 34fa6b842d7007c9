//! One test: its input, the calls that it expects, the call, and the checks of the outcome.

use std::collections::BTreeMap;

use pathlens_ir::{Function, Instruction, SymbolRef, TypeRef};
use pathlens_report::describe::last_choice;
use pathlens_search::{Datum, ON_ALIGNMENT, ObjectKind, OutsideCall, Rehearsal, Root, Test};

use crate::built::{self, Tail};
use crate::check::Check;
use crate::clashes::undefinitions;
use crate::constants::path_result_name;
use crate::draft::{Draft, Needs, SOURCE_MAIN, Style};
use crate::environment::{Environment, drop_unread_errors};
use crate::hidden::{cover_inputs, cover_outputs, flatten_hidden_objects};
use crate::inputs::{Setup, declared_length, has_variable_rows, is_argument_list};
use crate::local_tables::drop_local_tables;
use crate::naming::{Scope, past_macros};
use crate::nans::drop_nan_signs;
use crate::outcome::Checker;
use crate::outside::{Header, is_from_library};
use crate::script::{ANY, JUMPS, Script};
use crate::storage::Form;
use crate::support::{exit_support, register_support};
use crate::values::Values;
use crate::variadic::{extra_arguments, list_parameter, with_list};
use crate::{Case, Framework, Result, allot, device, polish, told, unwritable};

pub(crate) const LONGEST_HEADING: usize = 96;

pub(crate) fn write_test(case: &Case, style: Style) -> Result<Draft> {
    let program = case.program;
    let function = program.function(case.function).ok_or_else(|| unwritable("the function has no body"))?;
    let mut test = prepared(case, function, style)?;
    let (mut scope, mut draft) = (Scope::new(program.main()), Draft::default());
    let scene = case.path.tests[0].seed.scene();
    let mut cast = scene.map(|scene| built::Staging::new(program, scene, &mut scope)).transpose()?;
    cast.iter_mut().try_for_each(|it| it.rehearse(case.function, &mut test))?;
    let makes_list = cast.is_none() && list_parameter(program, case.function).is_some();
    let mut storage = allot::storage(program, &test, cast.as_ref(), style, &mut scope);
    for (own, _) in
        storage.iter_mut().zip(&test.objects).filter(|(_, it)| makes_list && is_argument_list(program, it))
    {
        // Another function makes it, so the test has no name for it.
        (own.name, own.form) = (ANY.into(), Form::Literal);
    }
    let framework = style.framework.unless_shadowed(&scope);
    let values =
        Values { program, test: &test, storage: &storage, framework, is_exhaustive: style.is_exhaustive };

    let mut setup = Setup::new(values);
    setup.objects()?;
    let script = Script::new(case, values, &mut setup, &mut scope)?;
    let mut environment = Environment::new(case, &test)?;
    let arguments = invented_arguments(case, values, &mut setup, &mut scope)?;
    let (before, call) = match &cast {
        Some(cast) => cast.calls(&arguments, style, !environment.failing.is_empty(), &scope, &mut draft)?,
        None => (vec![], invented_call(case, values, &mut setup, arguments, &mut draft.needs)?),
    };
    let (mut declarations, accesses) = (setup.into_lines(), device::accesses(&test)?);
    declarations.extend(cast.as_ref().map(built::Staging::declarations).transpose()?.unwrap_or_default());
    let arranged = [&declarations[..], &before, &[format!("{call};")]].concat();
    let tail = Tail::new(case, values, &arranged, draft.is_fresh, &mut scope, &mut draft.needs);
    if tail.as_ref().map_or(test.strands_memory || cast.is_some(), |tail| tail.strands_memory) {
        environment.allow_leaks();
    }

    // Another framework's checks may make a call that a stub would take for the source's.
    let is_scripted = !script.lines.is_empty()
        || !accesses.is_empty()
        || (!script.earlier_lines.is_empty() && style.framework != Framework::Plain);
    draft.needs.sections.extend(environment.sections.into_iter().chain(script.sections));
    draft.needs.sections.extend((!accesses.is_empty()).then(register_support));
    (draft.needs.hooks, draft.needs.failing) = (script.hooks, environment.failing);
    draft.lines =
        [declarations, environment.before, script.earlier_lines, before, accesses, script.lines].concat();
    let mut caller = Caller { case, function, values, draft };
    let result = caller.call(&call, tail.as_ref(), &mut scope)?;
    let mut draft = caller.draft;
    draft.lines.extend(is_scripted.then(|| "PL_VERIFY();".into()).into_iter().chain(environment.after));
    let is_sealed = cast.is_some() || tail.is_some();
    let checks = Checker::new(case, values, is_sealed, scope).lines(result)?;
    let inner = cast.map(|it| it.inner_checks(case.function, values, &checks));
    draft.lines.extend(checks.into_iter().chain(inner.into_iter().flatten()));
    draft.lines.extend(tail.into_iter().flat_map(|it| it.lines));
    draft.needs.sections.extend(undefinitions(program, case.function, &draft.lines));
    Ok(draft)
}

fn prepared(case: &Case, function: &Function, style: Style) -> Result<Test> {
    let (program, own) = (case.program, &case.path.tests[0]);
    let mut test = own.whole.as_ref().map_or(own, |(_, whole)| whole).clone();
    (test.telling, test.inner) = (own.telling.clone(), own.inner.clone());
    if !program.target().is_host {
        let target = &program.target().name;
        return Err(unwritable(format!(
            "it holds for the types of `{target}`, not for this machine's (--target host)"
        )));
    }
    let is_lifted = |caveat: &str| {
        caveat == ON_ALIGNMENT
            && test.objects.iter().all(|it| it.first == 0 || !test.needs_alignment(it))
            && Rehearsal::holds_anywhere(program, case.function, &test)
    };
    if let Some(caveat) = test.caveat.as_ref().filter(|it| !is_lifted(it)) {
        return Err(unwritable(&**caveat));
    }
    if test.seed.scene().is_none()
        && let Some(caveat) = Rehearsal::stray(program, case.function, &test)
    {
        return Err(unwritable(caveat));
    }
    drop_local_tables(program, &mut test);
    cover_inputs(program, &mut test);
    cover_outputs(program, &mut test);
    drop_nan_signs(case, &mut test);
    if !style.is_exhaustive {
        drop_unread_errors(case, &mut test);
    }
    for object in test.objects.iter_mut().filter(|it| it.kind != ObjectKind::Allocated) {
        object.count = object.count.max(declared_length(function, object));
    }
    if test.seed.scene().is_none() {
        if style.is_exhaustive {
            polish::soil_more(program, &mut test, |_| true);
        } else {
            polish::polish(case, &mut test);
        }
        flatten_hidden_objects(program, &mut test)?;
    }
    Ok(test)
}

/// By position, those that no scene gives. `setup` declares what they lead to.
fn invented_arguments(
    case: &Case,
    values: Values,
    setup: &mut Setup,
    scope: &mut Scope,
) -> Result<BTreeMap<usize, String>> {
    let (program, at, scene) = (case.program, case.function, values.test.seed.scene());
    let (list, mut arguments) = (list_parameter(program, at), BTreeMap::new());
    let parameters = program.function(at).map_or(&[][..], |it| &it.parameters);
    let is_invented = |index: usize| Some(index) != list && scene.is_none_or(|it| it.invents(index));
    for (index, parameter) in parameters.iter().enumerate().filter(|(index, _)| is_invented(*index)) {
        let cast = if has_variable_rows(program, at, index) { "(void *)" } else { "" };
        let argument = setup.value(
            &Root::Parameter(index),
            &parameter.name,
            program.type_of(at).with(parameter.ty),
            scope,
        )?;
        arguments.insert(
            index,
            match &*argument {
                _ if cast.is_empty() || argument.starts_with(cast) || argument == "NULL" => argument,
                sum if sum.contains(' ') => format!("{cast}({sum})"),
                _ => format!("{cast}{argument}"),
            },
        );
    }
    arguments.extend((parameters.len()..).zip(extra_arguments(case, values)?));
    Ok(arguments)
}

fn invented_call(
    case: &Case,
    values: Values,
    setup: &mut Setup,
    arguments: BTreeMap<usize, String>,
    needs: &mut Needs,
) -> Result<String> {
    let (program, at) = (case.program, case.function);
    let (name, _) = values.global(program.key(at))?;
    if name == "main" {
        setup.reset_globals(at)?;
    }
    setup.globals()?;
    let mut callee = if name == "main" { SOURCE_MAIN.into() } else { past_macros(program.main(), name) };
    if let Some(section) = told::prepared(program, at, &callee)? {
        callee.clone_from(&section.defines);
        needs.sections.push(section);
    }
    if list_parameter(program, at).is_some() {
        let section = with_list(program, at, &callee)?;
        callee.clone_from(&section.defines);
        needs.sections.push(section);
    }
    Ok(format!("{callee}({})", Vec::from_iter(arguments.into_values()).join(", ")))
}

/// What is said above a test: the path's whole condition if that fits a line, and its last choice.
pub(crate) fn headings(case: &Case) -> [String; 2] {
    let fits = |condition: &String| condition.chars().count() <= LONGEST_HEADING && !condition.contains("/*");
    let choice =
        last_choice(case.program, case.function, case.path).filter(fits).map(|it| format!("When {it}"));
    // With a cast in it, it is harder to read than the source's own words.
    let says_anything = |it: &String| !matches!(&**it, "" | "1" | "true") && !it.contains(" *)");
    let whole = Some(case.path.condition.to_string())
        .filter(fits)
        .filter(says_anything)
        .map(|it| format!("When {it}"));
    [whole.or(choice.clone()), choice].map(|it| crate::literal::comment(&it.unwrap_or_default()))
}

struct Caller<'a> {
    case: &'a Case<'a>,
    function: &'a Function,
    values: Values<'a>,
    draft: Draft,
}

impl Caller<'_> {
    /// Returns the variable that holds the result, if that is yet to be checked.
    fn call(
        &mut self,
        call: &str,
        tail: Option<&Tail>,
        scope: &mut Scope,
    ) -> Result<Option<(String, TypeRef)>> {
        let (values, outcome) = (self.values, &self.values.test.outcome);
        match (&outcome.exit, outcome.calls.last().filter(|last| JUMPS.contains(&&*last.callee))) {
            (Some(_), Some(jump)) => return self.call_to_jump(call, jump).map(|()| None),
            (Some(status), None) => return self.call_to_exit(call, status).map(|()| None),
            (None, _) => {}
        }
        let returns = Header::of(values.program, self.case.function)?.returns();
        let is_known = outcome.returned.iter().any(|binding| binding.value != Datum::Indeterminate);
        // Under another name, a `main` that runs into its closing brace no longer returns 0.
        let end = self.function.source.origins.get(self.case.path.end.origin.index());
        let is_implicit = call.starts_with(SOURCE_MAIN)
            && end.is_some_and(|(node, _)| {
                !self.function.source.node(*node).words.iter().any(|it| &**it == "return")
            });
        let kept = tail.and_then(|it| it.result.clone());
        let Some(ty) = returns.filter(|_| (is_known && !is_implicit) || kept.is_some()) else {
            self.draft.lines.push(format!("{call};"));
            return Ok(None);
        };
        if let [only] = &outcome.returned[..]
            && (only.value.bits().is_some() || matches!(only.value, Datum::Null | Datum::Text(_)))
            && only.steps.is_empty()
            && kept.is_none()
        {
            let equals = if let Datum::Signed(_) = only.value { Check::Int } else { Check::Unsigned };
            let name = path_result_name(self.case, &only.value).filter(|_| values.known_of(only).is_none());
            let named = name.map(|name| equals.spelled(values.framework, &[call, &name]));
            let check = named.or_else(|| values.check_binding(call, only, Some(ty)));
            self.draft.lines.push(check.unwrap_or_else(|| format!("(void){call};")));
            return Ok(None);
        }
        let name = kept.unwrap_or_else(|| scope.claim("result"));
        let declaration =
            values.declare_writable(ty, &name).unwrap_or_else(|_| format!("__auto_type {name}"));
        self.draft.lines.push(format!("{declaration} = {call};"));
        Ok(Some((name, ty)))
    }

    fn call_to_exit(&mut self, call: &str, status: &Datum) -> Result<()> {
        let (program, framework) = (self.values.program, self.values.framework);
        let Some(at) = self.exiting_function() else {
            return Err(unwritable("it ends the process in a way that a test cannot catch"));
        };
        let name = &*program.symbol(at).name;
        let is_stubbed = self.values.test.outcome.calls.last().is_some_and(|last| *last.callee == *name);
        let is_library = is_from_library(program, at) && !is_stubbed;
        if is_library && !matches!(name, "exit" | "_Exit" | "quick_exit") {
            return Err(unwritable(format!("it ends the process with `{name}`, which a test cannot catch")));
        }
        self.draft.lines.push(format!("PL_CHECK_EXITS({call});"));
        if let (true, Datum::Signed(status)) = (is_library, status) {
            self.draft.lines.push(Check::Int.spelled(framework, &["pl_exit_status", &status.to_string()]));
        }
        self.draft
            .needs
            .sections
            .extend([exit_support()].into_iter().chain(is_library.then(|| framework.exit_stub(name))));
        Ok(())
    }

    /// The function leaves by a buffer of its input, so the test fills that one.
    fn call_to_jump(&mut self, call: &str, jump: &OutsideCall) -> Result<()> {
        let [buffer, value] = &jump.arguments[..] else {
            return Err(unwritable(format!("it calls `{}` with unusual arguments", jump.callee)));
        };
        let (buffer, value) = match (buffer, value) {
            (Datum::Pointer { .. } | Datum::Symbol { .. }, Datum::Signed(value)) => {
                (self.values.value(buffer, None)?, if *value == 0 { 1 } else { *value })
            }
            _ => return Err(unwritable("it jumps to a buffer that a test cannot reach")),
        };
        let fill = match &*jump.callee {
            "siglongjmp" => format!("sigsetjmp({buffer}, 0)"),
            "_longjmp" => format!("_setjmp({buffer})"),
            _ => format!("setjmp({buffer})"),
        };
        self.draft.lines.extend([
            format!("switch ({fill}) {{"),
            format!("case 0: {call}; PL_CHECK(!\"it returns instead of jumping\"); break;"),
            format!("case {value}: break;"),
            "default: PL_CHECK(!\"it jumps with another value\");".into(),
            "}".into(),
        ]);
        self.draft.needs.sections.push(exit_support());
        Ok(())
    }

    fn exiting_function(&self) -> Option<SymbolRef> {
        let (program, end) = (self.values.program, &self.case.path.end);
        let caller = program.find(&end.context.function)?;
        let instructions = program.function(caller)?.blocks.iter().flat_map(|block| &block.instructions);
        instructions.filter(|(_, origin)| *origin == end.origin).find_map(|(instruction, _)| {
            let Instruction::Call(call) = instruction else { return None };
            program.callee(caller, call)
        })
    }
}
