//! The public functions that build and change the state which one function works on: a handle, or its file's statics.

mod aides;
mod callers;
mod inverse;
mod sort;
mod state;

use pathlens_ir::{
    CompareOp, Definition, Function, Instruction, Operand, Program, Scalar, SourceFile, SymbolRef,
};
use rustc_hash::FxHashSet;

use self::aides::has_effects;
pub use self::aides::{Aide, Service, aides, stores};
pub use self::callers::{public_callers, wanted_states};
pub use self::inverse::{writer_for, writer_names};
pub use self::sort::{Role, Sort, role};
use self::sort::{is_named_to_end, is_named_to_start, words, writes_memory};
pub use self::state::is_changed;

const MOST_CONSTRUCTORS: usize = 4;
const MOST_MUTATORS: usize = 24;

/// Each list has the nearest by name first.
#[derive(Clone)]
pub struct Cast {
    /// That of the function's handle. `None` if the state is static.
    pub sort: Option<Sort>,
    /// One of them is called first. Static state may need none.
    pub constructors: Vec<SymbolRef>,
    /// Any of them may follow, any number of times.
    pub mutators: Vec<SymbolRef>,
    /// The written data in the function's reach.
    pub statics: Vec<SymbolRef>,
    /// Whether no other code may be meant to set up that data first.
    pub is_closed: bool,
}

impl Cast {
    /// `None` for a function that has no such state, or that is not among those which a user of the code calls.
    pub fn of(program: &Program, function: SymbolRef) -> Option<Self> {
        let find = || is_entry_point(program, function).then(|| Self::find(program, function, false))?;
        Option::clone(&program.remembered(function, find))
    }

    /// The same for a test or a witness, which can also call what its library keeps to itself.
    pub fn from_inside(program: &Program, function: SymbolRef) -> Option<Self> {
        Self::of(program, function)
            .or_else(|| is_callable(program, function).then(|| Self::find(program, function, true))?)
    }

    /// The same for a test, which can also make up the extra arguments of its last call.
    pub fn for_tests(program: &Program, function: SymbolRef) -> Option<Self> {
        if !is_variadic(program, function) {
            return Self::from_inside(program, function);
        }
        let mut cast = is_plain(program, function).then(|| Self::find(program, function, true))??;
        cast.mutators.retain(|it| *it != function);
        Some(cast)
    }

    /// `is_inside` lets a function take part that its library keeps to itself.
    fn find(program: &Program, function: SymbolRef, is_inside: bool) -> Option<Self> {
        let body = program.function(function)?;
        let mut statics = state::statics(program, function);
        // A test cannot set a static local, so it has to start with the value that such a table has.
        statics.retain(|data| is_inside || state::is_changed(program, *data));
        let mut sorts = (0..body.parameters.len()).filter_map(|at| Sort::of_parameter(program, function, at));
        sorts
            .find_map(|sort| Self::for_handle(program, function, is_inside, sort, &statics))
            .or_else(|| Self::for_statics(program, function, is_inside, statics))
    }

    /// For a function that is called with nothing before it, as a constructor is.
    pub fn alone(program: &Program, function: SymbolRef) -> Self {
        let sort = Sort::of_parameter(program, function, 0)
            .filter(|sort| role(program, function, sort).is_some_and(Role::constructs));
        Self { sort, constructors: vec![], mutators: vec![], statics: vec![], is_closed: false }
    }

    /// Whether one of a function's parameters leads to something that has constructors.
    pub fn takes_what_is_built(program: &Program, function: SymbolRef) -> bool {
        let count = program.function(function).map_or(0, |it| it.parameters.len());
        let is_built = |sort: Sort| {
            !role(program, function, &sort).is_some_and(Role::constructs)
                && !constructors(program, &sort, &[function.unit]).is_empty()
        };
        (0..count).filter_map(|at| Sort::of_parameter(program, function, at)).any(is_built)
    }

    /// The constructors, then the mutators.
    pub fn members(&self) -> impl Iterator<Item = SymbolRef> {
        self.constructors.iter().chain(&self.mutators).copied()
    }

    /// A function, and all that it calls other than through pointers.
    pub fn called_by_name(program: &Program, function: SymbolRef) -> Vec<SymbolRef> {
        let (mut all, mut seen, mut next) = (vec![function], FxHashSet::from_iter([function]), 0);
        while let Some(&caller) = all.get(next) {
            all.extend(callees(program, caller).filter(|it| seen.insert(*it)));
            next += 1;
        }
        all
    }

    /// The public functions of its own unit that a parameter could point to.
    pub fn callbacks(program: &Program, function: SymbolRef, position: usize) -> Vec<SymbolRef> {
        let types = &program.unit(function).types;
        let wanted = program
            .function(function)
            .and_then(|it| types.pointee(it.parameters[position].ty))
            .map(|it| types.bare_id(it));
        entry_points(program, &[function.unit])
            .filter(|at| Some(types.bare_id(program.symbol(*at).ty)) == wanted)
            .take(MOST_CONSTRUCTORS)
            .collect()
    }

    /// Whether a function compares a parameter with null.
    pub fn expects_null(body: &Function, position: usize) -> bool {
        let own = Operand::Register(body.parameters[position].register);
        body.instructions().any(|it| match *it {
            Instruction::Compare { op, left, right: Operand::Constant(0), .. } => {
                left == own && matches!(op, CompareOp::Eq | CompareOp::Ne)
            }
            _ => false,
        })
    }

    fn for_handle(
        program: &Program,
        function: SymbolRef,
        is_inside: bool,
        sort: Sort,
        statics: &[SymbolRef],
    ) -> Option<Self> {
        (!role(program, function, &sort)?.constructs()).then_some(())?;
        let all = constructors(program, &sort, &[function.unit]);
        // `BZ2_bzCompress` and `BZ2_bzDecompress` take one type, and not one state.
        let nearest = |to: SymbolRef| {
            let most = all.iter().map(|it| kinship(program, *it, to)).max();
            Vec::from_iter(all.iter().copied().filter(|it| {
                let may_meet = (is_inside && to == function) || is_declared_with(program, to, *it);
                Some(kinship(program, *it, to)) == most && may_meet
            }))
        };
        let constructors = Vec::from_iter(nearest(function).into_iter().take(MOST_CONSTRUCTORS));
        let suits = |at: &SymbolRef| {
            matches!(role(program, *at, &sort), Some(Role::Changes(_)))
                && has_effects(program, *at)
                && nearest(*at).iter().any(|it| constructors.contains(it))
        };
        // What it reads its state through lies beside what writes that.
        let helpers = callees(program, function);
        let helpers = helpers.filter(|at| is_inside && role(program, *at, &sort).is_some()).map(|at| at.unit);
        let units = Vec::from_iter([function.unit, constructors.first()?.unit].into_iter().chain(helpers));
        let mutators =
            nearest_first(program, function, entry_points(program, &units).filter(suits).collect());
        let is_unset_pointer = |at: &SymbolRef| {
            let is_pointer = program.unit(*at).types.scalar(program.symbol(*at).ty) == Some(Scalar::Pointer);
            is_pointer
                && matches!(&program.symbol(*at).definition, Definition::Data(data) if data.addresses.is_empty())
        };
        // A `void *` with a header may be any of several things.
        let is_vague = matches!(&sort, Sort::Inner(pointee) if pointee == "void");
        Some(Self {
            sort: Some(sort),
            constructors,
            mutators,
            is_closed: !is_vague && !statics.iter().any(is_unset_pointer),
            statics: statics.to_vec(),
        })
    }

    fn for_statics(
        program: &Program,
        function: SymbolRef,
        is_inside: bool,
        statics: Vec<SymbolRef>,
    ) -> Option<Self> {
        let is_own = |at: &SymbolRef| at.unit == function.unit && !program.symbol(*at).is_public;
        let name = |at: &SymbolRef| &*program.symbol(*at).name;
        statics.iter().find(|at| is_own(at))?;
        let shares_state = |at: &SymbolRef| program.closure(*at).iter().any(|it| statics.contains(it));
        let users = nearest_first(
            program,
            function,
            entry_points(program, &[function.unit]).filter(shares_state).collect(),
        );
        let reach: FxHashSet<_> = users.iter().flat_map(|at| program.closure(*at)).collect();
        let mut others = program.symbols_of(function.unit).filter(|at| !reach.contains(at));
        let is_closed = statics.iter().all(is_own)
            && !others.any(|at| program.distinct_references(at).iter().any(|it| statics.contains(it)));
        let (mut constructors, mut mutators): (Vec<_>, Vec<_>) = users
            .into_iter()
            .chain(is_inside.then_some(function))
            .partition(|at| is_named_to_start(name(at)));
        // Only `init` is sure to come before `open`.
        if constructors.iter().any(|at| name(at).to_lowercase().contains("init")) {
            mutators.extend(constructors.extract_if(.., |at| !name(at).to_lowercase().contains("init")));
        }
        (!constructors.contains(&function)).then_some(())?;
        let read = state::read_by(program, function, &statics);
        mutators.retain(|at| {
            let is_last =
                is_named_to_end(name(at)) && program.function(*at).is_none_or(|it| it.parameters.is_empty());
            !is_last && state::may_change(program, *at, &read)
        });
        constructors.truncate(MOST_CONSTRUCTORS);
        Some(Self { sort: None, constructors, mutators, statics, is_closed })
    }
}

/// Those in some units, if they have any, or else all.
pub fn constructors(program: &Program, sort: &Sort, near: &[u32]) -> Vec<SymbolRef> {
    let among = |units: &[u32]| {
        let constructs = |at: &SymbolRef| {
            role(program, *at, sort).is_some_and(Role::constructs)
                && needs_no_callback(program, *at)
                && !only_allocates(program, *at)
                && !only_points(program, *at, sort)
                && !sets_only_a_part(program, *at, sort)
        };
        Vec::from_iter(entry_points(program, units).filter(constructs))
    };
    let mut found = among(near);
    if found.is_empty() && matches!(sort, Sort::Named(_)) {
        found = among(&Vec::from_iter(0..program.units().len() as u32));
    }
    // A function that only gives access to one is no constructor, where there is any that sounds like it.
    let sounds_so = |at: &SymbolRef| {
        is_named_to_start(&program.symbol(*at).name)
            || ["new", "alloc", "from"].iter().any(|it| program.symbol(*at).name.contains(it))
    };
    if found.iter().any(sounds_so) {
        found.retain(sounds_so);
    }
    found.sort_by_key(|at| (program.function(*at).map(|it| it.parameters.len()), &program.symbol(*at).name));
    found
}

fn callees(program: &Program, caller: SymbolRef) -> impl Iterator<Item = SymbolRef> {
    program.calls(caller).filter_map(move |it| program.callee(caller, it))
}

/// Whether code in another file can call a function with nothing but its declaration to go by.
pub fn is_entry_point(program: &Program, at: SymbolRef) -> bool {
    program.symbol(at).is_public && !program.symbol(at).name.starts_with('_') && is_callable(program, at)
}

fn is_callable(program: &Program, at: SymbolRef) -> bool {
    is_plain(program, at) && !is_variadic(program, at)
}

fn is_variadic(program: &Program, at: SymbolRef) -> bool {
    program.unit(at).types.signature(program.symbol(at).ty).is_some_and(|it| it.variadic)
}

fn is_plain(program: &Program, at: SymbolRef) -> bool {
    let symbol = program.symbol(at);
    symbol.stands_for.is_none()
        && &*symbol.name != "main"
        && symbol
            .function()
            .is_some_and(|it| !it.is_property && !it.has_contract && it.setup().next().is_none())
}

/// Whether what it returns is constant, or lies in something that it did not allocate.
fn only_points(program: &Program, at: SymbolRef, sort: &Sort) -> bool {
    let types = &program.unit(at).types;
    let pointee = types.signature(program.symbol(at).ty).and_then(|it| types.pointee(it.returns));
    let allocates =
        || program.closure(at).iter().any(|it| program.symbol(*it).name.to_lowercase().contains("alloc"));
    let is_result = role(program, at, sort) == Some(Role::Returns);
    is_result
        && (pointee.is_some_and(|it| types.qualifiers(it).constant)
            || matches!(sort, Sort::Inner(_)) && !allocates())
}

/// Whether it sets a few members of a large struct and does nothing else, as one that starts a part of it does.
fn sets_only_a_part(program: &Program, at: SymbolRef, sort: &Sort) -> bool {
    const PART: usize = 4;
    let (Some(Role::Initializes(position)), Some(body)) = (role(program, at, sort), program.function(at))
    else {
        return false;
    };
    let types = &program.unit(at).types;
    let record = types.pointee(body.parameters[position].ty).and_then(|it| types.record(it));
    let does_more = |it: &Instruction| {
        matches!(it, Instruction::Call(_) | Instruction::ZeroBytes { .. } | Instruction::CopyBytes { .. })
    };
    let stores = body.instructions().filter(|it| matches!(it, Instruction::Store { .. })).count();
    record.is_some_and(|it| PART * (stores + 1) < it.fields.len()) && !body.instructions().any(does_more)
}

/// What such a function gives is its caller's to fill.
fn only_allocates(program: &Program, at: SymbolRef) -> bool {
    let called = || program.distinct_references(at).iter().map(|it| &*program.symbol(*it).name);
    called().any(|it| it == "malloc")
        && called().all(|it| matches!(it, "malloc" | "free" | "realloc"))
        && !program.function(at).is_some_and(writes_memory)
}

/// A function of the same unit and type will do for one, and so will null where that is expected.
fn needs_no_callback(program: &Program, at: SymbolRef) -> bool {
    let (Some(body), types) = (program.function(at), &program.unit(at).types) else { return false };
    body.parameters.iter().enumerate().all(|(position, it)| {
        let is_callback = types.pointee(it.ty).is_some_and(|to| types.signature(to).is_some());
        !is_callback
            || Cast::expects_null(body, position)
            || !Cast::callbacks(program, at, position).is_empty()
    })
}

fn entry_points<'p>(program: &'p Program, units: &[u32]) -> impl Iterator<Item = SymbolRef> + use<'p> {
    let mut seen = FxHashSet::default();
    let units = Vec::from_iter(units.iter().copied().filter(|it| seen.insert(*it)));
    struct EntryPoints(Vec<SymbolRef>);
    let of_unit = move |unit| {
        let find =
            || EntryPoints(program.symbols_of(unit).filter(|at| is_entry_point(program, *at)).collect());
        program.symbols_of(unit).next().map(|first| program.remembered(first, find).0.clone())
    };
    units.into_iter().filter_map(of_unit).flatten()
}

/// Functions that a library's files share among themselves are declared in headers that its users never include.
fn is_declared_with(program: &Program, function: SymbolRef, constructor: SymbolRef) -> bool {
    let [own, theirs] =
        [function, constructor].map(|at| program.unit(at).file(program.symbol(at).declared_in));
    is_source(theirs) || brings(theirs, own)
}

fn is_source(file: &SourceFile) -> bool {
    file.path.extension().is_some_and(|it| it.eq_ignore_ascii_case("c"))
}

/// Whether including one file gives what another declares.
pub fn brings(theirs: &SourceFile, own: &SourceFile) -> bool {
    let name = own.path.file_name().unwrap_or_default().to_string_lossy();
    let includes = |line: &str| {
        line.trim_start().starts_with('#') && line.split(['"', '<', '>', '/']).any(|it| it == name)
    };
    own.path.file_name() == theirs.path.file_name() || theirs.text.lines().any(includes)
}

/// How many words two names start with alike.
fn kinship(program: &Program, one: SymbolRef, other: SymbolRef) -> usize {
    let [one, other] = [one, other].map(|at| words(&program.symbol(at).name));
    one.iter().zip(&other).take_while(|(one, other)| one == other).count()
}

fn nearest_first(program: &Program, function: SymbolRef, mut all: Vec<SymbolRef>) -> Vec<SymbolRef> {
    let adds = |at: &SymbolRef| {
        ["push", "add", "put", "set", "insert", "append", "write"]
            .iter()
            .any(|it| program.symbol(*at).name.to_lowercase().contains(it))
    };
    all.sort_by_cached_key(|at| {
        (*at != function, std::cmp::Reverse(kinship(program, *at, function)), !adds(at))
    });
    all.truncate(MOST_MUTATORS);
    all
}
