mod documents;
mod queries;
mod scenes;
mod twins;
