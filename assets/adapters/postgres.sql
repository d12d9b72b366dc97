-- Full-text search behind row-level security, for postgres.py. Run it as the table's owner, who
-- must be allowed to create roles.
create table items (
    id text primary key,
    title text not null,
    body text not null,
    readers text[] not null,
    words tsvector generated always as (to_tsvector('english', title || ' ' || body)) stored
);
create index on items using gin (words);

-- The policy does not bind the table's owner, so the application must connect as another role.
alter table items enable row level security;
create policy readers_only on items for select using (current_setting('app.asker') = any (readers));

do $$ begin create role sightline_app; exception when duplicate_object then null; end $$;
grant select on items to sightline_app;
grant sightline_app to current_user;
