//! Declares a frozen copy of a live type whose fields have the same names, and the conversions between the two.
//!
//! A field added to the live type stops these conversions compiling, and so cannot change a format unnoticed.

/// Converts a value to or from its frozen form.
pub(super) trait Convert<T> {
    fn convert(self) -> T;
}

macro_rules! unchanged {
    ($($type:ty),+) => {$(
        impl Convert<$type> for $type {
            fn convert(self) -> $type {
                self
            }
        }
    )+};
}

unchanged!(bool, u64, usize, isize, f64, String, (f64, f64));

impl<A: Convert<B>, B> Convert<Vec<B>> for Vec<A> {
    fn convert(self) -> Vec<B> {
        self.into_iter().map(Convert::convert).collect()
    }
}

impl<A: Convert<B>, B> Convert<Option<B>> for Option<A> {
    fn convert(self) -> Option<B> {
        self.map(Convert::convert)
    }
}

/// Each item is followed by the directions in which it converts: `read` to the live type, `write` from it.
macro_rules! mirror {
    () => {};
    (struct $name:ident $ways:tt { $($field:ident: $type:ty,)+ } $($rest:tt)*) => {
        #[derive(serde::Serialize, serde::Deserialize)]
        pub(super) struct $name {
            $(pub $field: $type,)+
        }
        mirror!(@ways $ways struct $name { $($field)+ });
        mirror!($($rest)*);
    };
    (enum $name:ident $ways:tt {
        $($variant:ident $({ $($field:ident: $type:ty),+ })? $(($inner:ident: $inner_type:ty))?,)+
    } $($rest:tt)*) => {
        #[derive(serde::Serialize, serde::Deserialize)]
        pub(super) enum $name {
            $($variant $({ $($field: $type),+ })? $(($inner_type))?,)+
        }
        mirror!(@ways $ways enum $name { $($variant $({ $($field)+ })? $(($inner))?,)+ });
        mirror!($($rest)*);
    };
    (@ways [read] $item:tt $name:ident $body:tt) => {
        mirror!(@convert $item $name, crate::$name, $body);
    };
    (@ways [read, write] $item:tt $name:ident $body:tt) => {
        mirror!(@convert $item $name, crate::$name, $body);
        mirror!(@convert $item crate::$name, $name, $body);
    };
    (@convert struct $from:ty, $to:ty, { $($field:ident)+ }) => {
        impl Convert<$to> for $from {
            fn convert(self) -> $to {
                type To = $to;
                To { $($field: self.$field.convert(),)+ }
            }
        }
    };
    (@convert enum $from:ty, $to:ty, { $($variant:ident $({ $($field:ident)+ })? $(($inner:ident))?,)+ }) => {
        impl Convert<$to> for $from {
            fn convert(self) -> $to {
                type To = $to;
                match self {
                    $(Self::$variant $({ $($field),+ })? $(($inner))? => {
                        To::$variant $({ $($field: $field.convert()),+ })? $(($inner.convert()))?
                    })+
                }
            }
        }
    };
}

pub(super) use mirror;
