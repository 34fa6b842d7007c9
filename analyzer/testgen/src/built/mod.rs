//! A test whose state the program's own functions build.

mod arguments;
mod inner;
mod tail;

use std::collections::BTreeMap;

use pathlens_flow::{Role, Sort, role};
use pathlens_ir::{Definition, Program, SymbolRef, TypeRef};
use pathlens_search::scene::{Act, Argument, Deed, Link, Variable, Yield};
use pathlens_search::{Declared, Object, ObjectKind, Rehearsal, Root, Scene, Steadiness, Test};

use self::arguments::{Contents, contents, number};
pub(crate) use self::tail::Tail;
use crate::check::Check;
use crate::constants::result_name;
use crate::draft::{Draft, Needs, Style};
use crate::fakes::FAKE;
use crate::file::includable;
use crate::naming::{Scope, past_macros};
use crate::outside::Section;
use crate::reading::scene_of;
use crate::storage::Form;
use crate::{Destination, Error, Framework, Result, unwritable};

/// The variables and buffers of a scene, with the names that its test gives them.
pub(crate) struct Staging<'a> {
    program: &'a Program,
    scene: &'a Scene,
    /// Each with the name that its object has, and the test's.
    variables: Vec<(Declared, String, String)>,
    /// The same, by act and position.
    buffers: BTreeMap<(usize, usize), (Contents, String, String)>,
    /// Those that a rehearsal has left as they were.
    unchanged: Vec<(usize, usize)>,
}

impl<'a> Staging<'a> {
    pub(crate) fn new(program: &'a Program, scene: &'a Scene, scope: &mut Scope) -> Result<Self> {
        let declared = scene.variables(program).ok_or_else(unsuited)?;
        let named = |it: &Declared| {
            let name = scene.name_of(program, &declared, it.variable);
            let own = scope.claim_variable(&name);
            (*it, name, own)
        };
        let variables = declared.iter().map(named).collect();
        let mut this = Self { program, scene, variables, buffers: BTreeMap::new(), unchanged: vec![] };
        for (index, act) in scene.0.iter().enumerate() {
            for (position, argument) in act.arguments.iter().enumerate() {
                let Argument::Buffer(buffer) = argument else { continue };
                let ty = this.parameter_type(act, position).ok_or_else(unsuited)?;
                let (contents, name) = (
                    contents(program, buffer, ty, act.is_start(position)),
                    scene.buffer_name(program, (index, position)),
                );
                let own =
                    if let Contents::Literal(text) = &contents { text.clone() } else { scope.claim(&name) };
                this.buffers.insert((index, position), (contents, name, own));
            }
        }
        Ok(this)
    }

    /// `None` for a block.
    pub(crate) fn storage_of(&self, object: &Object) -> Option<(String, Form)> {
        let variable =
            self.variables.iter().find(|(it, name, _)| **name == *object.name && it.ty == object.element);
        let buffer = self.buffers.values().find(|(_, name, _)| **name == *object.name);
        match (variable, buffer) {
            _ if object.way.is_some() => None,
            (Some((.., own)), _) => Some((own.clone(), Form::Single)),
            (_, Some((Contents::Declared { count: Some(_), .. }, _, own))) => {
                Some((own.clone(), Form::Array))
            }
            (_, Some((Contents::Declared { .. }, _, own))) => Some((own.clone(), Form::Single)),
            _ => None,
        }
    }

    /// Leaves a test only the writes that are the same wherever its objects lie.
    pub(crate) fn rehearse(&mut self, function: SymbolRef, test: &mut Test) -> Result<()> {
        let Some(mut rehearsal) = Rehearsal::new(self.program, function, &test.seed) else { return Ok(()) };
        if rehearsal.judge(test, self.scene).map_err(unwritable)? == Steadiness::Outside {
            let is_own = |at: usize| {
                test.objects[at].kind != ObjectKind::Allocated || self.storage_of(&test.objects[at]).is_some()
            };
            test.outcome.writes.retain(|it| matches!(it.root, Root::Object(at) if is_own(at)));
        }
        self.unchanged = rehearsal.unchanged_buffers(self.scene);
        let mut literals = self.buffers.iter().filter(|(_, it)| matches!(it.0, Contents::Literal(_)));
        if literals.any(|(place, _)| !self.unchanged.contains(place)) {
            return Err(unwritable("it writes to what it was given as `const`"));
        }
        Ok(())
    }

    /// The statements between its declarations and the last call, and that call. It has the `invented` arguments, by position.
    pub(crate) fn calls(
        &self,
        invented: &BTreeMap<usize, String>,
        style: Style,
        has_failure: bool,
        scope: &Scope,
        draft: &mut Draft,
    ) -> Result<(Vec<String>, String)> {
        // A framework may allocate as it checks.
        let framework = if has_failure { Framework::Plain } else { style.framework.unless_shadowed(scope) };
        let (mut lines, mut last) = (vec![], String::new());
        for (index, act) in self.scene.0.iter().enumerate() {
            let (key, yielded) = match &act.deed {
                Deed::Call(key, yielded) => (key, *yielded),
                Deed::Set(variable, links) => {
                    lines.push(self.setting(index, *variable, links, scope).ok_or_else(unsuited)?);
                    continue;
                }
                Deed::Attach(variable, [pointer, length]) => {
                    let (name, (contents, _, buffer)) = (self.name(*variable), &self.buffers[&(index, 0)]);
                    let size = if let Argument::Buffer(it) = &act.arguments[0] { it.size() } else { 0 };
                    lines.extend([
                        format!("{name}.{pointer} = {};", contents.passed(buffer)),
                        format!("{name}.{length} = {size};"),
                    ]);
                    continue;
                }
            };
            let at = self.program.find(key).ok_or_else(unsuited)?;
            let arguments = (0..act.arguments.len()).map(|position| self.argument((index, position), scope));
            let mut arguments =
                BTreeMap::from_iter(arguments.enumerate().filter_map(|(at, it)| Some((at, it?))));
            arguments.extend(invented.clone().into_iter().filter(|_| index + 1 == self.scene.0.len()));
            if (0..act.arguments.len()).any(|at| !arguments.contains_key(&at)) {
                return Err(unsuited());
            }
            last = format!(
                "{}({})",
                callable(self.program, at, style.destination, &mut draft.needs)?,
                Vec::from_iter(arguments.into_values()).join(", ")
            );
            draft.is_fresh |= has_static_state(self.program, at);
            if index + 1 < self.scene.0.len() {
                let is_loop =
                    act.times > 1 || act.arguments.iter().any(|it| matches!(it, Argument::Counter(_)));
                let head = if is_loop { scope.count_to(0, act.times as usize) } else { String::new() };
                lines.push(head + &self.statement((index, at), yielded, &last, framework)?);
            }
        }
        if draft.is_fresh && style.framework == Framework::Ceedling {
            return Err(unwritable(
                "it needs static variables as they are at start-up, and Ceedling runs all tests in one process",
            ));
        }
        Ok((lines, last))
    }

    /// Those of all that no call returns.
    pub(crate) fn declarations(&self) -> Result<Vec<String>> {
        let mut lines = vec![];
        for (Declared { variable, ty, is_blank, act }, _, name) in &self.variables {
            let start = match self.program.types(*ty).pointee(ty.id) {
                _ if matches!(self.scene.0[*act].deed, Deed::Call(_, Yield::Kept(own)) if own == *variable) =>
                {
                    continue;
                }
                _ if *is_blank => "",
                Some(_) => " = NULL",
                None if self.program.types(*ty).scalar(ty.id).is_some() => " = 0",
                None => " = {0}",
            };
            lines.push(format!("{}{start};", declare(self.program, *ty, name)?));
        }
        for (place, (contents, _, name)) in &self.buffers {
            lines.extend(contents.declaration(self.program, name, self.unchanged.contains(place))?);
        }
        Ok(lines)
    }

    fn statement(
        &self,
        (index, at): (usize, SymbolRef),
        yielded: Yield,
        call: &str,
        framework: Framework,
    ) -> Result<String> {
        let own = self.program.type_of(at);
        let returns = self.program.types(own).signature(own.id).map_or(own, |it| own.with(it.returns));
        Ok(match yielded {
            Yield::Dropped => format!("{call};"),
            Yield::Success(bits) => {
                let named = result_name(self.program, at, bits.into());
                Check::Int.spelled(
                    framework,
                    &[call, &named.unwrap_or_else(|| number(self.program, returns, bits))],
                )
            }
            Yield::Kept(variable) => {
                match self.variables.iter().find(|(it, ..)| it.variable == variable && it.act == index) {
                    Some((.., name)) => format!("{} = {call};", declare(self.program, returns, name)?),
                    None => format!("{} = {call};", self.name(variable)),
                }
            }
        })
    }

    fn argument(&self, (index, position): (usize, usize), scope: &Scope) -> Option<String> {
        let act = &self.scene.0[index];
        let ty = self.parameter_type(act, position)?;
        let length = |at: &usize| {
            let (Argument::Buffer(buffer), ty) = (&act.arguments[*at], self.parameter_type(act, *at)?) else {
                return Some(0);
            };
            Some(buffer.bytes.len() as u64 / self.program.types(ty).stride(ty.id)?)
        };
        Some(match &act.arguments[position] {
            Argument::Number(bits) => number(self.program, ty, *bits),
            Argument::Counter(0) => scope.counter(),
            Argument::Counter(first) => format!("{} + {first}", scope.counter()),
            Argument::Length(positions) => positions.iter().map(length).min()??.to_string(),
            Argument::End => {
                format!("{} + {}", self.buffers.get(&(index, position - 1))?.2, length(&(position - 1))?)
            }
            Argument::Null => "NULL".into(),
            Argument::Invented => return None,
            Argument::Buffer(_) => {
                self.buffers.get(&(index, position)).map(|(contents, _, name)| contents.passed(name))?
            }
            Argument::Handle(variable) => {
                let (own, _, name) = self.variables.iter().find(|(it, ..)| it.variable == *variable)?;
                own.passed(self.program, name)
            }
            Argument::Fresh(variable) | Argument::Blank(variable) => format!("&{}", self.name(*variable)),
            Argument::Function(key) => {
                self.program.symbol(self.program.find(key).filter(|at| at.unit == 0)?).name.to_string()
            }
        })
    }

    fn setting(&self, index: usize, variable: Variable, links: &[Link], scope: &Scope) -> Option<String> {
        let (own, _, name) = self.variables.iter().find(|(it, ..)| it.variable == variable)?;
        let place = Link::spell(&own.passed(self.program, name), links);
        Some(format!("{place} = {};", self.argument((index, 0), scope)?))
    }

    fn name(&self, variable: Variable) -> &str {
        self.variables.iter().find(|(it, ..)| it.variable == variable).map_or("", |(.., name)| name)
    }

    /// That of the member, for what is set or attached.
    fn parameter_type(&self, act: &Act, position: usize) -> Option<TypeRef> {
        match &act.deed {
            Deed::Call(key, _) => {
                let at = self.program.find(key)?;
                Some(self.program.type_of(at).with(self.program.function(at)?.parameters.get(position)?.ty))
            }
            Deed::Set(variable, links) => {
                let ty = self.variables.iter().find(|(it, ..)| it.variable == *variable)?.0.ty;
                Some(Link::follow(self.program, ty, links)?.ty)
            }
            Deed::Attach(variable, [pointer, _]) => {
                let ty = self.variables.iter().find(|(it, ..)| it.variable == *variable)?.0.ty;
                Some(ty.with(self.program.types(ty).member(ty.id, pointer)?.field.ty))
            }
        }
    }
}

/// The scene that a test of this one would be read as. That may differ in what no call can tell, such as a terminator more.
pub(crate) fn as_read(program: &Program, function: SymbolRef, scene: &Scene, style: Style) -> Option<Scene> {
    let mut scope = Scope::new(program.main());
    let staging = Staging::new(program, scene, &mut scope).ok()?;
    let positions = (0..scene.0.last()?.arguments.len()).filter(|at| scene.invents(*at));
    let invented = positions.map(|at| (at, FAKE.to_owned())).collect();
    let (lines, call) = staging.calls(&invented, style, false, &scope, &mut Draft::default()).ok()?;
    Some(scene_of(program, function, &[staging.declarations().ok()?, lines, vec![call]].concat())?.0)
}

/// The header of the function that takes or gives it declares the type.
fn declare(program: &Program, ty: TypeRef, name: &str) -> Result<String> {
    let types = program.types(ty);
    let id = if types.qualifiers(ty.id).constant { types.bare_id(ty.id) } else { ty.id };
    let declaration =
        crate::values::declare_writable(program, ty, name).ok().or_else(|| types.declare(id, name));
    declaration.ok_or_else(|| unwritable("it needs a type that has no name"))
}

/// How a test names a function. One of another file has to be declared and linked.
fn callable(program: &Program, at: SymbolRef, destination: Destination, needs: &mut Needs) -> Result<String> {
    let (symbol, unit) = (program.symbol(at), program.unit(at));
    let header = &unit.file(symbol.declared_in).path;
    if at.unit != 0 {
        if symbol.declared_in.index() == 0 || !symbol.is_public {
            return Err(unwritable(format!("no header declares `{}`", symbol.name)));
        }
        let is_included = program.main().files.iter().any(|it| it.path == *header);
        let path = includable(destination.test_file, header)?;
        needs.sections.extend(
            (!is_included)
                .then(|| Section::new(format!("pl_header_{path}"), format!("#include \"{path}\"\n"))),
        );
        needs.units.push(at.unit);
    }
    Ok(past_macros(unit, &symbol.name))
}

fn has_static_state(program: &Program, function: SymbolRef) -> bool {
    let is_state = |at: &SymbolRef| {
        program.is_written(*at)
            && matches!(&program.symbol(*at).definition, Definition::Data(it) if !it.is_read_only)
    };
    program.closure(function).iter().any(is_state)
}

/// Whether a function makes a handle of this sort.
pub(crate) fn constructs(program: &Program, function: SymbolRef, sort: &Sort) -> bool {
    matches!(sort, Sort::Named(_)) && role(program, function, sort).is_some_and(Role::constructs)
}

fn unsuited() -> Error {
    unwritable("its calls do not suit the source")
}
