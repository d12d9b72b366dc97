mod documents;
mod queries;
mod twins;
