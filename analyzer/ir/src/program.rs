//! Units joined by name, as a linker joins them.

use std::any::{self, Any};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::memo::Memo;
use crate::{
    Call, Definition, DropsConst, Function, Instruction, Name, Operand, Symbol, SymbolId, Target, TypeId,
    Types, TypesStamp, Unit,
};

/// A symbol of one unit of a [`Program`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SymbolRef {
    /// An index into [`Program::units`].
    pub unit: u32,
    /// The symbol, within that unit.
    pub id: SymbolId,
}

/// A type of one unit of a [`Program`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct TypeRef {
    /// An index into [`Program::units`].
    pub unit: u32,
    /// The type, within that unit.
    pub id: TypeId,
}

impl TypeRef {
    /// Another type of the same unit.
    pub fn with(self, id: TypeId) -> Self {
        Self { id, ..self }
    }
}

/// The file under analysis, which is unit 0, and the files that its calls may lead to.
#[derive(Debug)]
pub struct Program {
    units: Vec<Arc<Unit>>,
    resolved: Vec<Vec<SymbolRef>>,
    keys: Vec<Vec<Name>>,
    by_key: FxHashMap<Name, SymbolRef>,
    written: FxHashSet<SymbolRef>,
    memos: Vec<OnceLock<Memo>>,
    /// For writable data, the constructors that can reach it.
    initializers: OnceLock<FxHashMap<SymbolRef, Vec<SymbolRef>>>,
    type_stamps: OnceLock<Vec<TypesStamp>>,
    pub(crate) reach_fingerprints: Mutex<FxHashMap<SymbolRef, u128>>,
    remembered: Mutex<FxHashMap<(any::TypeId, SymbolRef), Fact>>,
}

type Fact = Arc<dyn Any + Send + Sync>;

impl Program {
    /// A name resolves in its own unit first, then to the only public definition, if there is just one.
    pub fn link(main: Arc<Unit>, others: impl IntoIterator<Item = Arc<Unit>>) -> Self {
        let units: Vec<_> = std::iter::once(main).chain(others).collect();
        let all = |unit: usize| units[unit].symbol_ids().map(move |id| SymbolRef { unit: unit as u32, id });
        let symbol = |at: SymbolRef| units[at.unit as usize].symbol(at.id);
        let is_defined = |at: SymbolRef| !matches!(symbol(at).definition, Definition::Missing);

        let mut public: FxHashMap<&str, Vec<SymbolRef>> = FxHashMap::default();
        for at in (0..units.len()).flat_map(all).filter(|at| symbol(*at).is_public) {
            public.entry(&symbol(at).name).or_default().push(at);
        }
        let resolve = |at: SymbolRef| {
            if is_defined(at) || !symbol(at).is_public {
                return at;
            }
            let same_name = &public[&*symbol(at).name];
            let mut definitions = same_name.iter().filter(|other| is_defined(**other));
            match (definitions.next(), definitions.next()) {
                (Some(only), None) => *only,
                _ => *same_name.iter().find(|other| !is_defined(**other)).unwrap_or(&at),
            }
        };
        let resolved: Vec<Vec<_>> = (0..units.len()).map(|unit| all(unit).map(resolve).collect()).collect();
        let target = |at: SymbolRef| resolved[at.unit as usize][at.id.index()];

        let key = |at: SymbolRef| -> Name {
            let name = &symbol(at).name;
            match units[at.unit as usize].files.first() {
                Some(file) if at.unit != 0 && is_defined(at) => {
                    format!("{name}@{}", file.path.display()).into()
                }
                _ => name.clone(),
            }
        };
        let keys: Vec<Vec<_>> =
            (0..units.len()).map(|unit| all(unit).map(|at| key(target(at))).collect()).collect();
        let mut by_key = FxHashMap::default();
        for at in (0..units.len()).flat_map(all) {
            by_key.entry(keys[at.unit as usize][at.id.index()].clone()).or_insert(target(at));
        }
        let drops_const = DropsConst::among(units.iter().flat_map(|unit| &unit.symbols));
        let is_written = |at: &SymbolRef| {
            symbol(*at).is_written || drops_const.reaches(symbol(*at), &units[at.unit as usize].types)
        };
        let written = (0..units.len()).flat_map(all).filter(is_written).map(target).collect();
        let memos = units.iter().map(|_| OnceLock::new()).collect();
        let (initializers, type_stamps, reach_fingerprints, remembered) = Default::default();
        Self {
            units,
            resolved,
            keys,
            by_key,
            written,
            memos,
            initializers,
            type_stamps,
            reach_fingerprints,
            remembered,
        }
    }

    /// A fact about a symbol that follows from the program alone, worked out once. Its type tells which fact it is.
    pub fn remembered<T: Any + Send + Sync>(&self, at: SymbolRef, work_out: impl FnOnce() -> T) -> Arc<T> {
        let key = (any::TypeId::of::<T>(), at);
        let all = || self.remembered.lock();
        let known = all().get(&key).cloned();
        known.and_then(|it| it.downcast().ok()).unwrap_or_else(|| {
            let fact = Arc::new(work_out());
            all().insert(key, fact.clone());
            fact
        })
    }

    /// The same, but with another body for each function that `rewrite` gives one for.
    pub fn rewritten(&self, mut rewrite: impl FnMut(SymbolRef, &Function) -> Option<Function>) -> Self {
        let mut units = self.units.clone();
        for (number, unit) in (0..).zip(&self.units) {
            for id in unit.symbol_ids() {
                if let Some(body) =
                    unit.symbol(id).function().and_then(|body| rewrite(SymbolRef { unit: number, id }, body))
                {
                    Arc::make_mut(&mut units[number as usize]).symbols[id.index()].definition =
                        Definition::Function(body.into());
                }
            }
        }
        Self::link(units.remove(0), units)
    }

    /// The same, with each function of the main unit taken for itself, as it is in a file that includes that unit.
    /// `None` if they all are already.
    pub fn as_included(&self) -> Option<Self> {
        let is_replaced = |symbol: &Symbol| symbol.stands_for.is_some() && symbol.function().is_some();
        let mut main = self.main().symbols.iter().any(is_replaced).then(|| self.main().clone())?;
        main.symbols.iter_mut().filter(|it| is_replaced(it)).for_each(|it| it.stands_for = None);
        Some(Self::link(main.into(), self.units[1..].to_vec()))
    }

    /// Every unit, starting with the main one.
    pub fn units(&self) -> &[Arc<Unit>] {
        &self.units
    }

    /// The file under analysis.
    pub fn main(&self) -> &Unit {
        &self.units[0]
    }

    /// The machine that the main unit is compiled for.
    pub fn target(&self) -> &Target {
        &self.main().target
    }

    /// The unit that holds a symbol.
    pub fn unit(&self, of: SymbolRef) -> &Unit {
        &self.units[of.unit as usize]
    }

    /// The table that holds a type.
    pub fn types(&self, of: TypeRef) -> &Types {
        &self.units[of.unit as usize].types
    }

    /// The symbol as its own unit has it. [`Self::resolve`] leads to its definition.
    pub fn symbol(&self, at: SymbolRef) -> &Symbol {
        self.unit(at).symbol(at.id)
    }

    /// The symbols of one unit, as it has them.
    pub fn symbols_of(&self, unit: u32) -> impl Iterator<Item = SymbolRef> + Clone {
        (0..self.units[unit as usize].symbols.len()).map(move |at| SymbolRef { unit, id: SymbolId::new(at) })
    }

    /// Those of every unit.
    pub fn symbols(&self) -> impl Iterator<Item = SymbolRef> + Clone {
        (0..self.units.len() as u32).flat_map(|unit| self.symbols_of(unit))
    }

    /// One for each unit's table of types.
    pub fn type_stamps(&self) -> &[TypesStamp] {
        self.type_stamps.get_or_init(|| self.units.iter().map(|unit| unit.types.stamp()).collect())
    }

    /// A symbol's declared type.
    pub fn type_of(&self, at: SymbolRef) -> TypeRef {
        TypeRef { unit: at.unit, id: self.symbol(at).ty }
    }

    /// A symbol's body, if it is a function that has one.
    pub fn function(&self, at: SymbolRef) -> Option<&Function> {
        self.symbol(at).function()
    }

    /// Those of a symbol's body. Other symbols have none.
    pub fn instructions(&self, at: SymbolRef) -> impl Iterator<Item = &Instruction> {
        self.function(at).into_iter().flat_map(Function::instructions)
    }

    /// The calls among them.
    pub fn calls(&self, at: SymbolRef) -> impl Iterator<Item = &Call> {
        self.instructions(at)
            .filter_map(|it| if let Instruction::Call(call) = it { Some(&**call) } else { None })
    }

    /// What a call in `caller` calls, unless a pointer decides it.
    pub fn callee(&self, caller: SymbolRef, call: &Call) -> Option<SymbolRef> {
        if let Operand::Symbol(id) = call.callee { Some(self.resolve(caller.unit, id)) } else { None }
    }

    /// The symbols that a definition mentions other than to call them, with repeats.
    pub fn addresses_taken(&self, at: SymbolRef) -> Vec<SymbolRef> {
        let mut mentions = self.mentions(at);
        for callee in self.calls(at).filter_map(|call| self.callee(at, call)) {
            mentions.iter().position(|it| *it == callee).map(|position| mentions.swap_remove(position));
        }
        mentions
    }

    /// What a symbol means in a unit: its definition, wherever that is.
    pub fn resolve(&self, unit: u32, id: SymbolId) -> SymbolRef {
        self.resolved[unit as usize][id.index()]
    }

    /// A name that is unique in the program and the same in its next version. In unit 0, the symbol's own.
    pub fn key(&self, at: SymbolRef) -> &Name {
        &self.keys[at.unit as usize][at.id.index()]
    }

    /// The symbol with this [`Self::key`].
    pub fn find(&self, key: &str) -> Option<SymbolRef> {
        self.by_key.get(key).copied()
    }

    /// Whether any unit may write this data.
    pub fn is_written(&self, at: SymbolRef) -> bool {
        self.written.contains(&at)
    }

    /// The functions that run before `main`, in order. Where a linker may choose, units keep their order here.
    pub fn constructors(&self) -> Vec<SymbolRef> {
        let runs = |symbol: &Symbol| {
            symbol.attributes.is_constructor && !matches!(symbol.definition, Definition::Missing)
        };
        let mut constructors: Vec<_> = self.symbols().filter(|at| runs(self.symbol(*at))).collect();
        constructors.sort_by_key(|at| self.symbol(*at).attributes.constructor_priority());
        constructors
    }

    /// The symbols that a definition mentions, in order, with repeats. Writable data also has the constructors
    /// that can reach it, since they have a say in its initial value.
    pub fn references(&self, at: SymbolRef) -> Vec<SymbolRef> {
        let mut references = self.mentions(at);
        references.extend(self.initializers().get(&at).into_iter().flatten());
        references
    }

    fn initializers(&self) -> &FxHashMap<SymbolRef, Vec<SymbolRef>> {
        self.initializers.get_or_init(|| {
            let mut initializers: FxHashMap<_, Vec<_>> = FxHashMap::default();
            for constructor in self.constructors() {
                for at in reach(constructor, |at| self.mentions(at)) {
                    if matches!(&self.symbol(at).definition, Definition::Data(data) if !data.is_read_only) {
                        initializers.entry(at).or_default().push(constructor);
                    }
                }
            }
            initializers
        })
    }

    fn mentions(&self, at: SymbolRef) -> Vec<SymbolRef> {
        self.symbol(at).definition.mentions().into_iter().map(|id| self.resolve(at.unit, id)).collect()
    }

    /// A symbol and all that it can reach, nearest first.
    pub fn closure(&self, root: SymbolRef) -> Vec<SymbolRef> {
        reach(root, |at| self.distinct_references(at).iter().copied())
    }

    /// The same as [`Self::references`] with no repeats, worked out once.
    pub fn distinct_references(&self, at: SymbolRef) -> &[SymbolRef] {
        self.memo(at.unit).references[at.id.index()].get_or_init(|| {
            let mut seen = FxHashSet::default();
            self.references(at).into_iter().filter(|other| seen.insert(*other)).collect()
        })
    }

    pub(crate) fn has_key(&self, at: SymbolRef, key: &Name) -> bool {
        self.keys.get(at.unit as usize).and_then(|keys| keys.get(at.id.index())) == Some(key)
    }

    /// Whether the ids that a unit has in both versions lead to the same places.
    pub(crate) fn is_linked_like(&self, other: &Self, unit: u32) -> bool {
        let [own, others] = [self, other].map(|it| &it.resolved[unit as usize]);
        own.iter().zip(others).all(|(one, other)| one == other)
    }

    pub(crate) fn memo_so_far(&self, unit: u32) -> Option<&Memo> {
        self.memos[unit as usize].get()
    }

    pub(crate) fn memo(&self, unit: u32) -> &Memo {
        self.memos[unit as usize].get_or_init(|| Memo::new(&self.units[unit as usize]))
    }
}

/// Nearest first.
fn reach<I: IntoIterator<Item = SymbolRef>>(
    root: SymbolRef,
    step: impl Fn(SymbolRef) -> I,
) -> Vec<SymbolRef> {
    let mut order = vec![root];
    let mut seen = FxHashSet::from_iter([root]);
    let mut next = 0;
    while let Some(&at) = order.get(next) {
        order.extend(step(at).into_iter().filter(|other| seen.insert(*other)));
        next += 1;
    }
    order
}
