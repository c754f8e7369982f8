//! Pictures of models.

mod drawing;

pub use self::drawing::drawing;
