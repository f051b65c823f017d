//! The `#[op]` attribute, which `docs/adding-an-op.md` describes.

use proc_macro::TokenStream;
use proc_macro2::TokenStream as Tokens;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::meta::ParseNestedMeta;
use syn::{Attribute, Error, Expr, ExprLit, FnArg, Ident, ItemFn, Lit, LitStr, Pat, PatType, Result};

/// Turns a function into an op: its registry entry, its argument parser and its JNI entry point.
#[proc_macro_attribute]
pub fn op(options: TokenStream, function: TokenStream) -> TokenStream {
    let mut declaration = Declaration::default();
    let parser = syn::meta::parser(|option| declaration.parse(&option));
    syn::parse_macro_input!(options with parser);
    let function = syn::parse_macro_input!(function as ItemFn);
    expand(declaration, function).unwrap_or_else(Error::into_compile_error).into()
}

#[derive(Default)]
struct Declaration {
    name: Option<LitStr>,
    table: Option<Ident>,
    number: Option<Expr>,
    hash_of: Option<LitStr>,
    arity: Option<Tokens>,
    aliases: Tokens,
    in_place: bool,
    effect: Option<Ident>,
    view: bool,
    packs: bool,
}

impl Declaration {
    fn parse(&mut self, option: &ParseNestedMeta) -> Result<()> {
        let list = || -> Result<Tokens> {
            let content;
            syn::parenthesized!(content in option.input);
            content.parse()
        };
        match option.path.require_ident()?.to_string().as_str() {
            "name" => self.name = Some(option.value()?.parse()?),
            "table" => self.table = Some(option.value()?.parse()?),
            "number" => self.number = Some(option.value()?.parse()?),
            "hash_of" => self.hash_of = Some(option.value()?.parse()?),
            "arity" => self.arity = Some(list()?),
            "aliases" => self.aliases = list()?,
            "in_place" => self.in_place = true,
            "effect" => self.effect = Some(option.value()?.parse()?),
            "packs" => self.packs = true,
            "view" => self.view = true,
            _ => return Err(option.error("not an option of an op; docs/adding-an-op.md lists them")),
        }
        Ok(())
    }
}

fn expand(declaration: Declaration, mut function: ItemFn) -> Result<Tokens> {
    let Declaration { name, table, number, hash_of, arity, aliases, in_place, effect, view, packs } = declaration;
    let body = function.sig.ident.clone();
    if table.is_none() && arity.is_none() {
        return Err(Error::new(body.span(), "a custom op needs arity(inputs, outputs, integers, floats)"));
    }
    let name = name.map_or_else(|| body.unraw().to_string(), |name| name.value());
    let hash_of = hash_of.map_or_else(|| name.clone(), |other| other.value());
    let table = table.unwrap_or_else(|| format_ident!("Custom"));
    let effect = effect.unwrap_or_else(|| format_ident!("{}", if table == "Random" { "Random" } else { "None" }));
    let number = number.map_or_else(|| quote!(-1), |number| quote!(#number));
    let arity = arity.unwrap_or_else(|| quote!(-1, 1, -1, -1));
    let symbol = format!("Java_rs_nd4j_ffi_ops_{table}Ops_{}", name.replace('_', "_1"));
    let summary = summary(&function.attrs);

    let mut parameters = Vec::new();
    for argument in function.sig.inputs.iter_mut().skip(1) {
        let FnArg::Typed(argument) = argument else { continue };
        parameters.push(parameter(argument)?);
    }
    let names = parameters.iter().map(|parameter| &parameter.name);
    let values = parameters.iter().map(|parameter| &parameter.value);
    let by_value = parameters.iter().map(|parameter| &parameter.by_value);
    let writes_input = parameters.iter().any(|parameter| parameter.is_written);

    Ok(quote! {
        #[allow(clippy::too_many_arguments, clippy::needless_pass_by_value)]
        #function

        #[allow(unsafe_code)]
        const _: () = {
            #[linkme::distributed_slice(crate::op::REGISTRY)]
            static OP: crate::op::Op = crate::op::Op {
                table: crate::op::Table::#table,
                name: #name,
                number: #number,
                hash_of: #hash_of,
                aliases: &[#aliases],
                arity: [#arity],
                in_place: #in_place,
                effect: crate::op::Effect::#effect,
                writes_input: #writes_input,
                is_view: #view,
                packs: #packs,
                by_value: &[#(#by_value),*],
                summary: #summary,
                parameters: &[#(#names),*],
                module: module_path!(),
                run: |call, _arguments| #body(call, #(#values),*),
            };

            #[unsafe(export_name = #symbol)]
            unsafe extern "system" fn entry_point(_: *mut (), _: *mut (), frame: i64) -> i32 {
                // SAFETY: only `rs.nd4j.ffi.NativeOp` calls this, with its thread's complete frame.
                unsafe { crate::bridge::enter(&OP, frame) }
            }
        };
    })
}

struct Parameter {
    name: String,
    /// The expression that reads it from the call's arguments.
    value: Tokens,
    /// Whether the op may need the values of its inputs to plan the outputs.
    by_value: Tokens,
    is_written: bool,
}

/// Removes the attributes that it interprets.
fn parameter(argument: &mut PatType) -> Result<Parameter> {
    let Pat::Ident(pattern) = &*argument.pat else {
        return Err(Error::new_spanned(&argument.pat, "an op's parameter needs a plain name"));
    };
    let name = pattern.ident.unraw().to_string().trim_start_matches('_').to_owned();
    let mut source = quote!(Usual);
    let mut class = quote!(NotText);
    let mut default = None;
    let ty = &argument.ty;
    let mentions = |name: &str| quote!(#ty).to_string().split(|c: char| !c.is_alphanumeric()).any(|word| word == name);
    let mut by_value = mentions("Ints");
    for attribute in argument.attrs.drain(..) {
        match attribute.path().require_ident()?.to_string().as_str() {
            "flag" => source = quote!(Flag),
            "input" => {
                source = quote!(Input);
                by_value = true;
            }
            "values" => by_value = true,
            "any" => class = quote!(Any),
            "numeric" => class = quote!(Numeric),
            "real" => class = quote!(Real),
            "integer" => class = quote!(Integer),
            "boolean" => class = quote!(Boolean),
            "text" => class = quote!(Text),
            "default" => default = Some(attribute.parse_args::<Expr>()?),
            _ => return Err(Error::new_spanned(attribute, "not an attribute of an op's parameter")),
        }
    }
    let source = quote!(crate::op::source::#source);
    let by_value = if by_value { quote!(true) } else { quote!(<#ty as crate::op::Argument<'_, #source>>::BY_VALUE) };
    let read = quote!(_arguments.parameter::<#source, _>(#name, crate::dtype::Class::#class, #by_value)?);
    let value = match default {
        Some(default) => quote!(Option::unwrap_or(#read, #default)),
        None => read,
    };
    Ok(Parameter { name, value, by_value, is_written: mentions("TensorMut") })
}

/// The first paragraph of a doc comment.
fn summary(attributes: &[Attribute]) -> String {
    let lines =
        attributes.iter().filter(|attribute| attribute.path().is_ident("doc")).filter_map(|attribute| match &attribute
            .meta
            .require_name_value()
            .ok()?
            .value
        {
            Expr::Lit(ExprLit { lit: Lit::Str(line), .. }) => Some(line.value().trim().to_owned()),
            _ => None,
        });
    lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
}
