//! The backend contract of gpu-dispatch, and the safe front end over it.
