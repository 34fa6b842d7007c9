//! A hash of all that a function's behavior depends on. It holds no positions and no unit-wide ids,
//! so an edit elsewhere in the file leaves it alone.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use rustc_hash::FxHashMap;

use crate::digest::{Digest, digest_of};
use crate::{
    Definition, Function, Instruction, Operand, Program, SymbolId, SymbolRef, Type, TypeId, TypeRef, Types,
};

impl Program {
    /// Covers a symbol and all that it can reach. Findings hold for any version where this is the same.
    pub fn fingerprint(&self, root: SymbolRef) -> u128 {
        digest_of((self.target(), self.own_fingerprint(root), self.reach_fingerprint(root)))
    }

    /// Symbols that reach each other share one, which is made of theirs and of those that they lead to.
    fn reach_fingerprint(&self, root: SymbolRef) -> u128 {
        let mut known = self.reach_fingerprints.lock();
        if let Some(fingerprint) = known.get(&root) {
            return *fingerprint;
        }
        let mut graph = DiGraph::<SymbolRef, ()>::new();
        let mut nodes = FxHashMap::from_iter([(root, graph.add_node(root))]);
        let mut next = 0;
        while let Some(from) = graph.node_indices().nth(next) {
            let user = graph[from];
            for to in self.distinct_references(user).iter().filter(|at| !known.contains_key(at)) {
                if self.reads_only_numbers(user, *to) {
                    continue;
                }
                let to = *nodes.entry(*to).or_insert_with(|| graph.add_node(*to));
                graph.add_edge(from, to, ());
            }
            next += 1;
        }
        for cycle in kosaraju_scc(&graph) {
            let members = || cycle.iter().map(|node| graph[*node]);
            let part = |(user, to): (SymbolRef, &SymbolRef)| {
                if self.reads_only_numbers(user, *to) {
                    Some(self.own_fingerprint(*to))
                } else {
                    known.get(to).copied()
                }
            };
            let uses = members().flat_map(|at| self.distinct_references(at).iter().map(move |to| (at, to)));
            let mut parts =
                Vec::from_iter(members().map(|at| self.own_fingerprint(at)).chain(uses.filter_map(part)));
            parts.sort_unstable();
            parts.dedup();
            let fingerprint = digest_of(parts);
            known.extend(members().map(|at| (at, fingerprint)));
        }
        known[&root]
    }

    /// Covers one definition, and only the keys of the symbols that it mentions.
    pub fn own_fingerprint(&self, at: SymbolRef) -> u128 {
        *self.memo(at.unit).symbols[at.id.index()].get_or_init(|| {
            let mut hasher = SymbolHasher { program: self, unit: at.unit, digest: Digest::default() };
            hasher.symbol(at);
            hasher.digest.value()
        })
    }

    /// Covers a type's structure and names, and every type that it leads to.
    pub fn type_fingerprint(&self, ty: TypeRef) -> u128 {
        *self.memo(ty.unit).types[ty.id.index()].get_or_init(|| {
            let types = self.types(ty);
            if matches!(types[ty.id], Type::Record(_)) {
                return record_fingerprint(types, ty.id);
            }
            let mut digest = Digest::default();
            for part in add_type_head(&mut digest, types, ty.id) {
                digest.add(self.type_fingerprint(ty.with(part)));
            }
            digest.value()
        })
    }
}

struct SymbolHasher<'a> {
    program: &'a Program,
    unit: u32,
    digest: Digest,
}

impl SymbolHasher<'_> {
    fn symbol(&mut self, at: SymbolRef) {
        let symbol = self.program.symbol(at);
        let file = self.program.unit(at).files.get(symbol.span.file.index());
        self.digest.add((self.program.key(at), symbol.is_public, symbol.never_returns));
        self.digest.add((self.program.is_written(at), file.is_some_and(|file| file.is_system)));
        self.digest.add((&symbol.attributes, symbol.untranslated, self.program.unit(at).has_strict_aliasing));
        symbol.stands_for.iter().for_each(|stand_in| self.digest.add(stand_in));
        self.digest.add(std::mem::discriminant(&symbol.definition));
        self.ty(symbol.ty);
        match &symbol.definition {
            Definition::Missing => {}
            Definition::Broken { reason, .. } => self.digest.add(reason),
            Definition::Function(function) => self.function(function),
            Definition::Data(data) => {
                self.digest.add((&data.bytes, data.is_read_only, data.is_position, &data.positions));
                for address in &data.addresses {
                    self.digest.add((address.at, address.addend));
                    self.key(address.symbol);
                }
            }
        }
    }

    fn function(&mut self, function: &Function) {
        let source = &function.source;
        self.digest.add((function.parameters.len(), function.slots.len(), function.blocks.len()));
        self.digest.add((&*function.registers, source.nodes.len()));
        if function.is_property {
            self.digest.add(&source.remarks);
        }
        for parameter in &function.parameters {
            self.digest.add((&parameter.name, parameter.declared_length, parameter.register));
            self.digest.add((parameter.length_parameter, parameter.is_restricted));
            self.ty(parameter.ty);
        }
        for slot in &function.slots {
            self.digest.add((&slot.name, slot.align));
            self.ty(slot.ty);
        }
        for block in &function.blocks {
            self.digest.add(block.instructions.len());
            for (instruction, origin) in &block.instructions {
                self.instruction(instruction.clone());
                self.digest.add(origin);
            }
            let mut terminator = block.terminator.clone();
            terminator.0.operand_mut().into_iter().for_each(|operand| self.take_symbol(operand));
            self.digest.add(terminator);
        }
        source.nodes.iter().for_each(|node| self.digest.add((node.kind, node.parent)));
        source.origins.iter().for_each(|(node, _)| self.digest.add(node));
    }

    fn instruction(&mut self, mut instruction: Instruction) {
        instruction.operands_mut().into_iter().for_each(|operand| self.take_symbol(operand));
        match &mut instruction {
            Instruction::View { pointee, .. } => self.take_type(pointee),
            Instruction::Call(call) => {
                self.take_type(&mut call.signature);
                call.arguments.iter_mut().for_each(|(_, ty)| self.take_type(ty));
            }
            _ => {}
        }
        self.digest.add(instruction);
    }

    /// Hashes what an id stands for, and blanks the id.
    fn take_symbol(&mut self, operand: &mut Operand) {
        if let Operand::Symbol(id) = operand {
            self.key(std::mem::replace(id, SymbolId(0)));
        }
    }

    fn take_type(&mut self, id: &mut TypeId) {
        self.ty(std::mem::replace(id, TypeId(0)));
    }

    fn key(&mut self, id: SymbolId) {
        self.digest.add(self.program.key(SymbolRef { unit: self.unit, id }));
    }

    fn ty(&mut self, id: TypeId) {
        self.digest.add(self.program.type_fingerprint(TypeRef { unit: self.unit, id }));
    }
}

/// A record may lead back to itself, so the types that it reaches are numbered in the order met.
fn record_fingerprint(types: &Types, record: TypeId) -> u128 {
    let mut digest = Digest::default();
    let mut order = vec![record];
    let mut numbers = FxHashMap::from_iter([(record, 0)]);
    let mut next = 0;
    while let Some(&id) = order.get(next) {
        for part in add_type_head(&mut digest, types, id) {
            let number = *numbers.entry(part).or_insert_with(|| {
                order.push(part);
                order.len() - 1
            });
            digest.add(number);
        }
        next += 1;
    }
    digest.value()
}

/// Hashes all of a type but the types that it is made of, and returns those.
fn add_type_head(digest: &mut Digest, types: &Types, id: TypeId) -> Vec<TypeId> {
    let ty = &types[id];
    digest.add(std::mem::discriminant(ty));
    match ty {
        Type::Void | Type::Bool | Type::Int { .. } | Type::Float { .. } | Type::Opaque { .. } => {
            digest.add(ty);
            vec![]
        }
        Type::Enum(id) => {
            let enumeration = &types.enums[id.index()];
            digest.add((&enumeration.tag, &enumeration.constants));
            vec![enumeration.underlying]
        }
        Type::Pointer(to) => vec![*to],
        Type::Array { element, length } => {
            digest.add(length);
            vec![*element]
        }
        Type::Record(id) => {
            let record = &types.records[id.index()];
            digest.add((&record.tag, record.is_union, record.layout, record.fields.len()));
            record
                .fields
                .iter()
                .for_each(|field| digest.add((&field.name, field.offset, field.bits, &field.counted_by)));
            record.fields.iter().map(|field| field.ty).collect()
        }
        Type::Function(signature) => {
            digest.add((signature.parameters.len(), signature.variadic, signature.prototyped));
            std::iter::once(signature.returns).chain(signature.parameters.iter().copied()).collect()
        }
        Type::Alias { name, of, align } => {
            digest.add((name, align));
            vec![*of]
        }
        Type::Qualified { of, qualifiers } => {
            digest.add(qualifiers);
            vec![*of]
        }
    }
}
