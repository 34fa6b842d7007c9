//! What attributes say of a function or of static data.

use pathlens_ir::{Attributes, DeclaredAccess, Format, Name, Purity, Symbol, SymbolId, is_among};
use rustc_hash::FxHashMap;

use super::Checker;
use super::declarators::Declared;
use crate::literal;
use crate::syntax::Attribute;

/// They bear only on warnings, speed, tools or who may link. One that is not known may change behavior.
const HARMLESS: &str = "always_inline annotate artificial availability cold deprecated designated_init diagnose_if \
    dllexport dllimport error externally_visible fallthrough flatten format format_arg hot maybe_unused minsize \
    no_icf no_instrument_function no_profile_instrument_function no_reorder no_sanitize no_sanitize_address \
    no_sanitize_coverage no_sanitize_thread no_sanitize_undefined no_split_stack no_stack_protector noclone nodebug \
    nodiscard noinline noipa nonstring noplt nothrow retain sentinel stack_protect tls_model unavailable unused \
    used visibility warn_if_not_aligned warn_unused_result warning";

pub(super) fn of_attribute(name: &str, arguments: &[Name]) -> Attributes {
    let number = |text: &Name| literal::integer(text).ok().and_then(|it| usize::try_from(it.value).ok());
    let position = |text: &Name| number(text)?.checked_sub(1);
    let mut attributes = Attributes { is_constructor: name == "constructor", ..Attributes::default() };
    match (name, arguments) {
        ("pure", []) => attributes.purity = Purity::Pure,
        ("const", []) => attributes.purity = Purity::Const,
        ("leaf", []) => attributes.is_leaf = true,
        ("constructor", []) => {}
        ("format", [kind, text, first]) if kind.contains("printf") || kind.contains("scanf") => {
            let (is_scanf, first) = (kind.contains("scanf"), position(first));
            attributes.format = position(text).map(|text| Format { is_scanf, text, first });
        }
        ("access", [mode, pointer, size @ ..]) if size.iter().all(|size| position(size).is_some()) => {
            let (reads, writes, size) =
                (mode.contains("read"), mode.contains("write"), size.first().and_then(position));
            attributes.accesses.extend(position(pointer).map(|pointer| DeclaredAccess {
                pointer,
                size,
                reads,
                writes,
            }));
        }
        _ if is_among(name, HARMLESS) => {}
        (_, []) => attributes.others.push(name.into()),
        _ => {
            let plain =
                |text: &Name| number(text).map_or_else(|| text.to_string(), |number| number.to_string());
            let arguments: Vec<_> = arguments.iter().map(plain).collect();
            attributes.others.push(format!("{name}({})", arguments.join(", ")).into());
        }
    }
    attributes
}

pub(super) fn other(text: impl Into<Name>) -> Attributes {
    Attributes { others: vec![text.into()], ..Attributes::default() }
}

/// One that says how to compile is taken to hold for every function of the unit. Any other names its symbols.
pub(crate) fn note_pragmas(symbol: &mut Symbol, pragmas: &[Name]) {
    for pragma in pragmas {
        let applies = match pragma.split_once(' ') {
            Some(("GCC" | "STDC", _)) => symbol.function().is_some(),
            Some((_, operands)) => is_among(&symbol.name, operands),
            None => false,
        };
        if applies {
            symbol.attributes.merge(&other(format!("#pragma {pragma}")));
        }
    }
}

impl<'a> Checker<'a> {
    pub(super) fn note_attributes(&mut self, id: SymbolId, declared: &Declared<'a>) {
        let signature = self.types.signature(declared.ty);
        let (is_function, count) = (signature.is_some(), signature.map_or(0, |it| it.parameters.len()));
        let mut added = declared.attributes.of_symbol.clone();
        // A compiler ignores those that name no parameter.
        added.format.take_if(|format| format.text >= count);
        added.accesses.retain(|access| access.pointer.max(access.size.unwrap_or(0)) < count);
        if !is_function {
            added = Attributes { others: added.others, ..Attributes::default() };
            added.others.extend(declared.attributes.align.map(|align| format!("aligned({align})").into()));
        }
        if is_function && declared.attributes.never_returns && !self.symbol(id).never_returns {
            self.note_new_meaning(&self.symbol(id).name.clone());
        }
        let symbol = &mut self.entity(id).symbol;
        symbol.never_returns |= is_function && declared.attributes.never_returns;
        symbol.attributes.merge(&added);
    }

    /// Assembly outside a function may define or change any symbol that it names.
    pub(super) fn note_top_level_assembly(&mut self) {
        let mut named: FxHashMap<SymbolId, Attributes> = FxHashMap::default();
        let items = self.items.iter().filter(|item| item.words().first().is_some_and(|it| it.class == "asm"));
        for attribute in items.flat_map(|item| item.attributes()) {
            let Attribute::Assembly(assembly) = attribute else { continue };
            let text = assembly.text.replace("\\n", " ").replace("\\t", " ");
            let attribute = other(format!("assembly(\"{}\")", assembly.text));
            let words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
            for id in words.filter_map(|word| self.by_name.get(word)) {
                named.entry(*id).or_default().merge(&attribute);
            }
        }
        named.into_iter().for_each(|(id, added)| self.entity(id).symbol.attributes.merge(&added));
    }
}
