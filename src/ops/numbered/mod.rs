//! The ops that nd4j-api knows by a table and a number. `docs/call-frame.md` lists each table's arguments.

mod broadcast;
mod distance;
mod pairwise;
mod random;
mod reduce;
mod scalar;
mod transform;

/// Declares a table of ops that differ only in the function that they pass to `$run`, after the parameters.
macro_rules! table {
    ($table:ident, $run:ident $parameters:tt,
     $($(#[$doc:meta])* $number:literal $name:ident => $function:expr;)+) => {$(
        $crate::ops::numbered::table!(@op $table, $run $parameters, $(#[$doc])* $number $name => $function);
    )+};
    (@op $table:ident, $run:ident($($(#[$class:meta])* $parameter:ident: $type:ty),*),
     $(#[$doc:meta])* $number:literal $name:ident => $function:expr) => {
        $(#[$doc])*
        #[op(table = $table, number = $number)]
        fn $name(call: Call, $($(#[$class])* $parameter: $type),*) -> Outcome {
            $run(call, $(&$parameter,)* $function)
        }
    };
}

use table;
