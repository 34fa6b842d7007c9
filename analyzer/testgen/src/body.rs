//! One test: its stand-ins, its input, the call, and the checks of the outcome.

use pathlens_ir::{Function, Instruction, Operand, SymbolRef, TypeRef};
use pathlens_report::describe::last_choice;
use pathlens_search::{Binding, Datum, Known, ObjectKind, OutsideCall, Root};

use crate::environment::Environment;
use crate::hidden::{cover_inputs, flatten_hidden_objects};
use crate::inputs::{Setup, declared_length, has_variable_rows, is_stream, storage};
use crate::naming::{Scope, past_macros};
use crate::outside::{Header, Section, exit_support, is_from_library};
use crate::places::Place;
use crate::stubs::{JUMPS, Script};
use crate::values::{Form, Values};
use crate::{Case, Framework, Result, literal, runs, unwritable};

/// What the source's own `main` is called in a test file.
pub(crate) const SOURCE_MAIN: &str = "pl_source_main";

pub(crate) const MAX_COMMENT_LENGTH: usize = 300;
const LONGEST_HEADING: usize = 96;

pub(crate) struct TestText {
    pub(crate) text: String,
    /// The hooks of the stubs that it steers.
    pub(crate) hooks: Vec<String>,
    /// The shared code that it needs, beyond what the source needs to link.
    pub(crate) sections: Vec<Section>,
}

pub(crate) fn write_test(case: &Case, name: &str, framework: Framework) -> Result<TestText> {
    let program = case.program;
    let function = program.function(case.function).ok_or_else(|| unwritable("the function has no body"))?;
    let mut test = case.path.tests[0].clone();
    if !program.target().is_host {
        let target = &program.target().name;
        let reason = format!("it holds for the types of `{target}`, not for this machine's (--target host)");
        return Err(unwritable(reason));
    }
    if let Some(caveat) = &test.caveat {
        return Err(unwritable(&**caveat));
    }
    cover_inputs(program, &mut test);
    flatten_hidden_objects(program, &mut test)?;
    for object in &mut test.objects {
        object.count = object.count.max(declared_length(function, object));
    }

    let mut scope = Scope::new(program.main());
    let store = |object| storage(program, object, &test.outcome.calls, name, &mut scope);
    let storage: Vec<_> = test.objects.iter().map(store).collect();
    let values = Values { program, test: &test, storage: &storage, table: None };
    let table = format!("{name}_objects");
    let script = Script::new(case, Values { table: Some(&table), ..values }, name)?;
    let environment = Environment::new(case, &test)?;
    let mut writer = Writer { case, function, values, scope, lines: vec![] };

    let (callee, arguments) = writer.set_up()?;
    let prepared = format!("{name}_prepared");
    let setup = crate::told::prepared(Header::of(program, case.function)?, function, &prepared, &callee)?;
    let call = format!("{}({arguments})", if setup.is_some() { prepared } else { callee });
    let shares_objects = writer.share_objects(&script, &table);
    writer.lines.extend(script.hooks.iter().map(|(hook, stand_in)| format!("{hook} = {stand_in};")));
    writer.lines.extend(environment.before);
    let jump = test.outcome.calls.last().filter(|last| JUMPS.contains(&&*last.callee));
    let (result, exit_stub) = match (&test.outcome.exit, jump) {
        (Some(_), Some(jump)) => writer.call_to_jump(&call, jump).map(|()| (None, Some(exit_support())))?,
        (Some(status), None) => (None, writer.call_to_exit(&call, status, framework)?),
        (None, _) => (writer.call(&call)?, None),
    };
    writer.lines.extend(environment.after);
    writer.lines.extend(script.hooks.iter().map(|(hook, _)| format!("{hook} = NULL;")));
    let calls = script.call_count;
    writer.lines.extend((calls > 0).then(|| format!("PL_CHECK_INT(pl_calls, {calls});")));
    writer.check_outcome(result)?;

    let mut text = heading(case);
    if shares_objects {
        text += &format!("static void *{table}[{}];\n", storage.len());
    }
    text.extend(script.definitions.into_iter().chain(setup));
    text += &format!("static void {name}(void) {{\n    {}\n}}\n", writer.lines.join("\n    "));
    let sections = environment.sections.into_iter().chain(script.sections).chain(exit_stub).collect();
    Ok(TestText { text, hooks: script.hooks.into_iter().map(|(hook, _)| hook).collect(), sections })
}

fn check_known(actual: &str, known: Known) -> Option<String> {
    let relation = match known {
        Known::Negative => "<",
        Known::Positive => ">",
        Known::Nonzero => "!=",
        Known::Nothing => return None,
    };
    Some(format!("PL_CHECK({actual} {relation} 0);"))
}

/// The path's whole condition if that fits a line, or else its last choice.
fn heading(case: &Case) -> String {
    let fits = |condition: &String| condition.chars().count() <= LONGEST_HEADING;
    let choice = || last_choice(case.program, case.function, case.path).filter(fits);
    match Some(case.path.condition.to_string()).filter(fits) {
        Some(whole) if matches!(&*whole, "" | "1" | "true") => "/* For any input. */\n".into(),
        Some(whole) => format!("/* When {} */\n", literal::comment(&whole)),
        None => choice().map_or("/* For one of many paths. */\n".into(), |it| {
            format!("/* When, in the end, {} */\n", literal::comment(&it))
        }),
    }
}

struct Writer<'a> {
    case: &'a Case<'a>,
    function: &'a Function,
    values: Values<'a>,
    scope: Scope,
    lines: Vec<String>,
}

impl Writer<'_> {
    /// Builds the input, and returns the function to call, with its arguments.
    fn set_up(&mut self) -> Result<(String, String)> {
        let (values, at) = (self.values, self.case.function);
        let (name, _) = values.global(values.program.key(at))?;
        let mut setup = Setup::new(values);
        setup.objects()?;
        let mut arguments = vec![];
        for (index, parameter) in self.function.parameters.iter().enumerate() {
            let ty = values.program.type_of(at).with(parameter.ty);
            let cast = if has_variable_rows(values.program, at, index) { "(void *)" } else { "" };
            let argument = setup.argument(index, &parameter.name, ty, &mut self.scope)?;
            arguments.push(match &*argument {
                _ if cast.is_empty() || argument.starts_with(cast) || argument == "NULL" => argument,
                sum if sum.contains(' ') => format!("{cast}({sum})"),
                _ => format!("{cast}{argument}"),
            });
        }
        if name == "main" {
            setup.reset_globals(at)?;
        }
        setup.globals()?;
        self.lines = setup.into_lines();
        let callee =
            if name == "main" { SOURCE_MAIN.into() } else { past_macros(values.program.main(), name) };
        Ok((callee, arguments.join(", ")))
    }

    /// Hands the stand-ins the objects that they mention, and says whether there are any.
    fn share_objects(&mut self, script: &Script, table: &str) -> bool {
        let before = self.lines.len();
        for index in 0..self.values.storage.len() {
            let entry = format!("{table}[{index}]");
            if script.definitions.iter().any(|definition| definition.contains(&entry)) {
                self.lines.push(format!("{entry} = (void *){};", self.values.start(index)));
            }
        }
        self.lines.len() > before
    }

    /// Returns the variable that holds the result, if that is yet to be checked.
    fn call(&mut self, call: &str) -> Result<Option<(String, TypeRef)>> {
        let values = self.values;
        let returns = Header::of(values.program, self.case.function)?.returns();
        let returned = &values.test.outcome.returned;
        let is_known = returned.iter().any(|binding| binding.value != Datum::Indeterminate);
        // Under another name, a `main` that runs into its closing brace no longer returns 0.
        let end = self.function.source.origins.get(self.case.path.end.origin.index());
        let is_implicit = call.starts_with(SOURCE_MAIN)
            && end.is_some_and(|(node, _)| {
                !self.function.source.node(*node).words.iter().any(|word| &**word == "return")
            });
        let Some(ty) = returns.filter(|_| is_known && !is_implicit) else {
            self.lines.push(format!("{call};"));
            return Ok(None);
        };
        if let [only] = &returned[..]
            && only.value.bits().is_some()
            && only.steps.is_empty()
        {
            self.lines.extend(match self.known_of(only) {
                Some(known) => check_known(call, known).or_else(|| Some(format!("(void){call};"))),
                None => values.check(call, &only.value, Some(ty)),
            });
            return Ok(None);
        }
        let name = self.scope.claim("result");
        let declaration =
            values.declare_writable(ty, &name).unwrap_or_else(|_| format!("__auto_type {name}"));
        self.lines.push(format!("{declaration} = {call};"));
        Ok(Some((name, ty)))
    }

    fn call_to_exit(&mut self, call: &str, status: &Datum, framework: Framework) -> Result<Option<Section>> {
        let program = self.values.program;
        let Some(at) = self.exiting_function() else {
            return Err(unwritable("it ends the process in a way that a test cannot catch"));
        };
        let name = &*program.symbol(at).name;
        let is_stubbed = self.values.test.outcome.calls.last().is_some_and(|last| *last.callee == *name);
        let is_library = is_from_library(program, at) && !is_stubbed;
        if is_library && !matches!(name, "exit" | "_Exit" | "quick_exit") {
            return Err(unwritable(format!("it ends the process with `{name}`, which a test cannot catch")));
        }
        self.lines.push("pl_expects_exit = 1;".into());
        self.lines.push(format!("if (setjmp(pl_exit_point) == 0) {call};"));
        self.lines.push("PL_CHECK(!pl_expects_exit);".into());
        self.lines.push("pl_expects_exit = 0;".into());
        if let (true, Datum::Signed(status)) = (is_library, status) {
            self.lines.push(format!("PL_CHECK_INT(pl_exit_status, {status});"));
        }
        Ok(is_library.then(|| framework.exit_stub(name)))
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
        self.lines.extend([
            format!("switch ({fill}) {{"),
            format!("case 0: {call}; PL_CHECK(!\"it returns instead of jumping\"); break;"),
            format!("case {value}: break;"),
            "default: PL_CHECK(!\"it jumps with another value\");".into(),
            "}".into(),
        ]);
        Ok(())
    }

    fn exiting_function(&self) -> Option<SymbolRef> {
        let (program, end) = (self.values.program, &self.case.path.end);
        let caller = program.find(&end.context.function)?;
        let instructions = program.function(caller)?.blocks.iter().flat_map(|block| &block.instructions);
        instructions.filter(|(_, origin)| *origin == end.origin).find_map(|(instruction, _)| {
            let Instruction::Call(call) = instruction else { return None };
            let Operand::Symbol(id) = call.callee else { return None };
            Some(program.resolve(caller.unit, id))
        })
    }

    /// A block that the function allocated can be checked once a pointer to it has been.
    fn check_outcome(&mut self, result: Option<(String, TypeRef)>) -> Result<()> {
        let test = self.values.test;
        let mut is_at_hand: Vec<_> =
            test.objects.iter().map(|object| object.kind != ObjectKind::Allocated).collect();
        let mut pending: Vec<_> = test.outcome.returned.iter().chain(&test.outcome.writes).collect();
        let counter = self.scope.claim("i");
        loop {
            let is_ready =
                |binding: &&Binding| !matches!(binding.root, Root::Object(index) if !is_at_hand[index]);
            let ready: Vec<_>;
            (ready, pending) = pending.into_iter().partition(is_ready);
            if ready.is_empty() {
                break;
            }
            let mut plain = vec![];
            for binding in ready {
                let Some(place) = self.observable(binding, result.as_ref())? else { continue };
                if let Some(known) = self.known_of(binding) {
                    self.lines.extend(check_known(&place.text, known));
                } else if !self.check_pointer(&place, &binding.value, &mut is_at_hand)? {
                    plain.push((place, &binding.value));
                }
            }
            self.lines.extend(runs::checks(self.values, &plain, &counter));
        }
        for ((object, storage), is_at_hand) in test.objects.iter().zip(self.values.storage).zip(is_at_hand) {
            if is_at_hand && storage.form == Form::Heap && !object.is_freed {
                self.lines.push(format!("__builtin_free((void *){});", storage.name));
            }
        }
        Ok(())
    }

    /// `None` unless C leaves the exact value open.
    fn known_of(&self, binding: &Binding) -> Option<Known> {
        self.values.test.open.iter().find(|(name, _)| *name == binding.name).map(|(_, known)| *known)
    }

    /// Where a test can read a part of the outcome. It cannot in a static local, or in freed memory.
    fn observable(&self, binding: &Binding, result: Option<&(String, TypeRef)>) -> Result<Option<Place>> {
        let values = self.values;
        let variable = match &binding.root {
            Root::Object(index) if !values.test.objects[*index].is_freed => {
                return values.in_object(*index, &binding.steps).map(Some);
            }
            Root::Returned => result.map(|(name, ty)| (&**name, *ty)),
            Root::Global(key) => values.global(key).ok().map(|(name, at)| (name, values.program.type_of(at))),
            _ => None,
        };
        variable.map(|(name, ty)| values.in_variable(name, ty, &binding.steps)).transpose()
    }

    /// Checks a pointer whose target the test has no address for, and says whether this is one.
    fn check_pointer(&mut self, place: &Place, expected: &Datum, is_at_hand: &mut [bool]) -> Result<bool> {
        let (values, actual) = (self.values, &place.text);
        let Datum::Pointer { object, offset } = expected else { return Ok(false) };
        let Some((index, object)) = values.object(object) else { return Ok(false) };
        if object.is_freed || is_stream(values.program, &object.name) {
            self.lines.push(format!("PL_CHECK({actual} != NULL);"));
        } else if is_at_hand[index] {
            return Ok(false);
        } else {
            let start = if *offset == 0 { actual.clone() } else { format!("((char *){actual} - {offset})") };
            self.lines.push(format!("if (!PL_CHECK({actual} != NULL)) return;"));
            self.lines.push(format!("{} = (void *){start};", values.declare_pointer(index)?));
            is_at_hand[index] = true;
        }
        Ok(true)
    }
}
