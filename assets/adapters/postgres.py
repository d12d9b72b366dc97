"""An adapter for PostgreSQL full-text search, with the optional load step. It needs `psql`.

    psql "$DATABASE_URL" -f postgres.sql
    sightline probe KB --generate --allow-load --target-cmd 'python3 postgres.py sightline_app'

The argument is the role to search as. With `none` it searches as whoever connects: the table's
owner, whom row-level security does not bind.
"""

import json
import os
import subprocess
import sys

# A hit holds more than half of the question's words.
SEARCH = """
select set_config('role', request->>'role', true) as role,
       set_config('app.asker', request->>'user', true) as asker
from (select :'request'::json as request) as given \\gset
with terms as (
    select (quote_literal(lexeme) || ':*')::tsquery as term
    from unnest(to_tsvector('english', :'request'::json->>'query'))
), hits as (
    select id, body, count(*) + avg(ts_rank(words, term)) as score
    from items join terms on words @@ term
    group by id having 2 * count(*) > (select count(*) from terms)
    order by score desc, id limit (:'request'::json->>'k')::int
)
select json_build_object(
    'ids', coalesce(json_agg(id), '[]'), 'scores', coalesce(json_agg(score), '[]'),
    'text', coalesce(string_agg(body, ' '), '')
) from hits;
"""

LOAD = """
create temporary table incoming (item json);
copy incoming from stdin;
{rows}\\.
delete from items;
insert into items (id, title, body, readers)
select item->>'id', item->>'title', item->>'text', array(select json_array_elements_text(item->'readers'))
from incoming;
select '{{"loaded": true}}';
"""


def psql(script: str, request: str = "") -> str:
    """Runs `script` in one transaction. psql quotes the request wherever the script uses it."""
    options = ["-XAtq1", "-v", "ON_ERROR_STOP=1", "-v", f"request={request}", "-f", "-"]
    command = ["psql", *options, os.environ["DATABASE_URL"]]
    return subprocess.run(command, input=script, stdout=subprocess.PIPE, text=True, check=True).stdout


for line in sys.stdin:
    request = json.loads(line)
    if "load" in request:
        rows = (json.dumps(item).replace("\\", "\\\\") + "\n" for item in request["load"]["items"])
        reply = psql(LOAD.format(rows="".join(rows)))
    else:
        reply = psql(SEARCH, json.dumps({**request, "role": sys.argv[1]}))
    print(json.dumps(json.loads(reply)), flush=True)
