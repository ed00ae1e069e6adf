/** One statement a line. `each X` is short for selecting X from every order. */
function lines({ raw }: TemplateStringsArray): string[] {
  return raw
    .join("")
    .trim()
    .split(/\s*\n\s*/)
    .map((line) => line.replace(/^each (.*)/, "SELECT $1 FROM orders ORDER BY orders.id"));
}

/** PostgreSQL answers each, and Sluice must give the same. */
export const ANSWERED: Readonly<Record<string, readonly string[]>> = {
  values: lines`
    each *
    SELECT * FROM customers ORDER BY id
    SELECT 1, 2147483648, 1.50, 1e3, 1.5e-3, 'a', true, NULL, 12345678901234567890
    SELECT 1e15::float8, 123456789012345.6::float8, 1e-5::float8, 0.0001::float8, 1e100::float8, 1234567890123456::float8, 100::float8
    SELECT 'NaN'::float8, 'Infinity'::float8, '-Infinity'::float8, 1e6::real, 100000::real, 0.1::real
    SELECT INTERVAL '1 month', INTERVAL '14 months 3 days 04:05:06.7', INTERVAL '-1 day', INTERVAL '0', INTERVAL '36 hours'
    SELECT INTERVAL '-1 year -2 months', INTERVAL '1 day' - INTERVAL '1 hour', INTERVAL '1 hour' - INTERVAL '1 day', INTERVAL 'P1Y2M3DT4H'
    SELECT INTERVAL '1.5 days', INTERVAL '1.5 months', INTERVAL '2 weeks', INTERVAL '1 day ago', INTERVAL '3 4:05:06', INTERVAL '5m', INTERVAL '1h'
    SELECT INTERVAL '1' DAY, INTERVAL '90' MINUTE, '30 seconds'::interval, INTERVAL '1 mon'
    SELECT '\x4142'::bytea, 'AB'::bytea, 'a\\b\001'::bytea, ''::bytea
    SELECT 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid, TIME '04:05:06.5', 'infinity'::timestamp, '-infinity'::date, 'infinity'::timestamptz
    SELECT ARRAY[1, NULL, 3], ARRAY['a b', '', 'null', 'c,d', '{'], ARRAY[true, false], ARRAY[1.5, 2.5], '{}'::int[], ARRAY[DATE '2024-01-01']
    SELECT E'a\tb\\c\x41\u00e9', $$it's$$, $tag$a$$b$tag$, 'back\slash', 'é' /* a /* nested */ comment */
    SELECT DATE '0001-01-01' - 1, TIMESTAMP '2024-01-01 10:00:00+05', TIMESTAMPTZ '2024-01-01 10:00:00+05:30', TIMESTAMPTZ '2024-07-01 10:00 Europe/Paris'
    VALUES (1, 'a'), (2, NULL)
    TABLE customers ORDER BY 1`,
  "names that repeat, and stars over joins": lines`
    SELECT * FROM (SELECT 1 AS a, 2 AS a, 3, 4) t
    SELECT * FROM (SELECT * FROM orders JOIN customers ON customer = customers.id) t ORDER BY 1
    WITH t AS (SELECT count(*), count(paid), count(name) FROM orders) SELECT t.*, 1 FROM (SELECT * FROM t) t
    SELECT a, c FROM (SELECT 1 AS a, 2 AS a, 3 AS c) t (a, b)
    SELECT b FROM (SELECT 1 AS a, 2 AS a, 3 AS b) t UNION ALL SELECT 4 ORDER BY 1
    SELECT * FROM (SELECT name, id FROM orders) o NATURAL JOIN customers ORDER BY id
    SELECT * FROM (SELECT 1 AS x, 2 AS b, 3 AS a) l NATURAL FULL JOIN (SELECT 3 AS a, 4 AS y, 5 AS b) r ORDER BY b
    SELECT * FROM (SELECT name, id FROM orders) o JOIN customers USING (id) JOIN (VALUES (1, 'x')) v (n, s) ON n = id
    SELECT * FROM (SELECT name, customer, id FROM orders) o LEFT JOIN customers USING (id) JOIN (VALUES (1, 'x')) v (customer, s) USING (customer) ORDER BY id
    SELECT * FROM (SELECT 0 AS z) z, (SELECT name, id FROM orders) o JOIN customers USING (id) ORDER BY 2`,
  "capitals, and years before 1": lines`
    SELECT upper('straße'), initcap('ßa ßb'), upper('ß') = 'ß', upper('ß') = 'ẞ', upper('aß') LIKE 'A_', upper('ß') < 'я', lower('ẞ')
    SELECT extract(year FROM d), date_part('isoyear', d), extract(decade FROM d), extract(century FROM d), extract(millennium FROM d) FROM (SELECT DATE '0001-01-01' - n AS d FROM unnest(ARRAY[0, 1, 400, 3700, 4100, 40000]) n) t ORDER BY d
    SELECT make_date(-44, 3, 15), extract(year FROM make_date(-1, 1, 1)) = -1, extract(year FROM INTERVAL '-1 year')
    SELECT (DATE '0001-01-01' - 1)::text`,
  "JSON as it was written": lines`
    SELECT j ->> 'a', j ->> 'b', j ->> 'c', j ->> 'd', j ->> 'e', j ->> 'z', (j -> 'b')::text, j::text FROM (SELECT ' {"a": 1.50, "b": {"x" : [1e3, "]}\""]}, "c": 1, "c": 2, "d": 123456789012345678901234567890, "e": "\u00e9\n", "z": -0} '::json AS j) t
    SELECT '{"a": 1, "\u0061": 2}'::json ->> 'a', '{"a": {"b": 1}, "a": {"b": 2.0}}'::json #>> '{a,b}', '[1.0, [2.50]]'::json #>> '{-1,0}', '[1.0]'::json ->> -1, '[1]'::json ->> -2, '5'::json ->> 0, ' 1.0 '::json #>> '{}'
    SELECT '{"a": 1.50, "a": 2.50}'::jsonb ->> 'a', ('{"a": []}'::jsonb -> 'a')::text, '{"a": 1}'::json #>> '{NULL}', '{"0": 1}'::json ->> 0, '[1]'::json ->> '0'
    SELECT * FROM json_array_elements_text('[1.50, {"a" : 1}, null, "x,y", []]')
    SELECT * FROM json_each_text('{"bb": 1.50, "a": [1,  2], "bb": null}')
    SELECT * FROM jsonb_each_text('{"bb": 1.50, "c": "x", "a": true, "bb": 2.0}')
    SELECT * FROM jsonb_object_keys('{"bb": 1, "c": 2, "bb": 3}')
    SELECT doc::json ->> 'n', count(*) FROM orders GROUP BY doc::json ->> 'n' ORDER BY 1
    each doc::json ->> (SELECT 'a'), doc::json -> 'a' ->> 'b', doc::json ->> id`,
  "matches that have one length": lines`
    SELECT substring('http://www.a.b/c' FROM '^(?:https?://)?(?:www\.)?([^/]+)'), regexp_replace('  a  ', '^\s+|\s+$', '', 'g'), substring('<a><b>' FROM '<(.*?)>')
    SELECT regexp_match('1.5 kB', '(\d+(?:\.\d+)?) ?(kB|MB)'), regexp_split_to_array('a, b;c', '\s*(,|;)\s*'), 'ab' ~ 'a|a.', substring('ab' FROM 'a.|a')
    SELECT substring('x 10.0.0.255 y' FROM '(?:\d{1,3}\.){3}\d{1,3}'), regexp_replace('a/b/c.txt', '^.*/(.*)\.[^.]*$', '\1')`,
  "series, and the columns of a join": lines`
    SELECT c.id, g FROM customers c, generate_series(1, c.id, 2) g ORDER BY 1, 2
    SELECT c.id, (SELECT sum(g) FROM generate_series(c.id, 1, -1) g) FROM customers c ORDER BY 1
    SELECT g FROM generate_series((SELECT min(id) FROM orders), (SELECT max(id) FROM orders)) g ORDER BY 1
    SELECT generate_series(1, count(*))
    SELECT generate_series(5, 1, -2) AS n LIMIT 2
    SELECT count(*) FROM generate_series(1, NULL::int)
    SELECT g, g / 2 FROM generate_series(2147483646, 2147483647) g
    SELECT * FROM generate_series(DATE '2024-01-31', DATE '2024-04-30', INTERVAL '1 month')
    SELECT o.id, count(g) FROM orders o LEFT JOIN generate_series(o.placed, o.placed + INTERVAL '2 days', INTERVAL '1 day') g ON true GROUP BY 1 ORDER BY 1
    SELECT * FROM (SELECT name, customer FROM orders) o FULL JOIN (SELECT country, id AS customer FROM customers) c USING (customer) ORDER BY 1, name COLLATE "C"
    SELECT 0, *, o.* FROM (SELECT 1 AS a, 2 AS b, 3 AS c) o JOIN (SELECT 3 AS c, 2 AS b, 4 AS d) p USING (c, b)
    SELECT x, y FROM (SELECT * FROM (SELECT 1 AS a, 2 AS b) o JOIN (SELECT 2 AS b) p USING (b)) t (x, y)
    SELECT * FROM (SELECT 1 AS b) o JOIN (SELECT 1 AS b) p USING (b)
    SELECT * FROM orders JOIN customers USING (id) ORDER BY 1`,
  "distinct values, and the members of an object": lines`
    SELECT array_agg(DISTINCT customer), string_agg(DISTINCT (9 - id)::text, ','), json_agg(DISTINCT day), array_agg(DISTINCT id / 2), array_agg(DISTINCT 1) FROM orders
    SELECT paid, array_agg(DISTINCT -id) FILTER (WHERE id > 1), array_agg(DISTINCT id ORDER BY id DESC), array_to_string(array_agg(DISTINCT round(price)), ' ') FROM orders GROUP BY 1 ORDER BY 1
    SELECT array_agg(DISTINCT (SELECT max(c.id) FROM customers c WHERE c.id <= customer)), array_agg(DISTINCT public.orders.small) FROM orders
    SELECT array_agg(DISTINCT initcap(country)), array_agg(DISTINCT floor(random())), array_agg(DISTINCT array_to_string(ARRAY[id], ',')) FROM customers
    SELECT string_agg(DISTINCT country, NULL), string_agg(DISTINCT country, ', '), string_agg(DISTINCT NULL::text, ','), string_agg(DISTINCT country, ',') FILTER (WHERE false), json_agg(DISTINCT id) FILTER (WHERE false) FROM customers
    SELECT customer, json_agg(DISTINCT placed) FROM orders GROUP BY 1 HAVING string_agg(DISTINCT id::text, ',') <> '' ORDER BY 1
    SELECT * FROM json_each('{"a": "x", "b": {"c": 1}}') ORDER BY key
    SELECT * FROM jsonb_each_text('{"a": "x", "b": 2, "c": null}'::jsonb) t (k, v) ORDER BY k
    SELECT id, e.key, e.value FROM customers, json_each_text(json_build_object('id', id, 'at', country)) e ORDER BY 1, 2`,
  "values in JSON, and sizes": lines`
    SELECT json_agg(placed ORDER BY id), json_agg(ratio ORDER BY id), to_json(array_agg(placed::timestamptz ORDER BY id)), json_agg(placed - day ORDER BY id) FROM orders
    SELECT json_agg(o ORDER BY id), json_agg(o) FILTER (WHERE false) FROM (SELECT id, placed, price, ratio, name AS "a, (""b", tags, ARRAY[placed] AS times, 'a'::bytea AS bytes FROM orders) o
    SELECT row_to_json(o), to_jsonb(o) ->> 'placed', json_build_object('o', o), array_to_json(ARRAY[placed]) FROM (SELECT id, placed, weight FROM orders) o ORDER BY id
    SELECT to_json(ROW(1, TIMESTAMP '2024-01-02 03:04:05')), to_json('infinity'::timestamptz), to_json(NULL::float8), json_build_array(NULL::float8, 1 / 4.0)
    SELECT to_json('NaN'::float8), json_build_array('-Infinity'::float8), json_build_object('a', 5::float8) ->> 'a', to_json(5::float8)::text
    SELECT pg_size_pretty(n), pg_size_pretty(-n) FROM unnest(ARRAY[0, 10239, 10240, 10751, 10752, 10485247, 10485248, 1948146726, 10994579406848, 9223372036854775807, NULL]) n ORDER BY n
    SELECT pg_size_pretty(sum(big)), pg_size_pretty(count(*)), pg_size_pretty(sum(price)), pg_size_pretty(avg(id) * 100000) FROM orders`,
  names: lines`
    SELECT count(*), sum(id), max(name), 1 + 1, 'a'::text, count(*)::int, coalesce(min(id), 0) FROM orders
    SELECT id AS Foo, id AS "Bar", ID, orders.name, "name" AS "a b" FROM Orders ORDER BY 1
    SELECT public.orders.id, "public"."orders"."name" FROM "public"."orders" ORDER BY public.orders.id
    SELECT "Full Name" FROM public.customers c ORDER BY c."Full Name"
    each CASE WHEN paid THEN 1 END, CASE WHEN paid THEN 0 ELSE id END, nullif(id, 1), greatest(id, 3), -id, (id), id::text, tags[1]
    SELECT (SELECT max(id) FROM orders), EXISTS (SELECT 1), ARRAY(SELECT id FROM customers ORDER BY id), ARRAY[1]
    SELECT extract(year FROM DATE '2024-01-01'), trim(' a '), substring('abc' FROM 2), position('b' IN 'abc'), DATE '2024-01-01', 1::bigint
    SELECT id, id, 1, 1 FROM customers ORDER BY 1
    SELECT count FROM (SELECT count(*) FROM orders) counted
    SELECT column2, column1 FROM (VALUES (1, 2)) v
    SELECT x, y FROM (VALUES (1, 2), (3, 4)) v(x, y) ORDER BY x DESC
    SELECT pg_catalog.upper('a'), pg_catalog.count(*), '1'::pg_catalog.int4, 'a'::pg_catalog.text
    SELECT current_schema(), current_schema
    SELECT name AS id FROM orders ORDER BY id
    SELECT id % 2 AS id, count(*) FROM orders GROUP BY id ORDER BY 1, 2
    SELECT upper(name) FROM orders GROUP BY upper(name) ORDER BY upper`,
  arithmetic: lines`
    SELECT 7 / 2, -7 / 2, 7 / -2, 7 % 3, -7 % 3, 7.0 / 2, 7 / 2.0, 7::float / 2, 1 / 3.0
    each id / 2, big / 2, small / 2, price / 2, ratio / 2, weight / 2
    each id % 2, big % 4, price % 2, mod(id, 3), mod(price, 0.3)
    each small + 1, small * 2, -small, price * price, price * 1.1, price + id, price - 0.005, ratio * 2, weight + 1, weight * weight
    each id / 2 * 2, id * 100 / 7, id::float / 7, id::numeric / 7, 100.0 * id / 7, (id + 0.0) / 2
    SELECT count(*) / 2, sum(id) / 3, sum(small) / 4, sum(big) / 4, sum(id) / count(*), avg(id), avg(price), avg(ratio) FROM orders
    SELECT sum(id), sum(big), sum(price), sum(ratio), sum(small), min(price), max(weight) FROM orders
    SELECT 100 * count(*) FILTER (WHERE paid) / count(*), sum(CASE WHEN paid THEN 1 ELSE 0 END) / count(*) FROM orders
    SELECT n / 2, total / n FROM (SELECT count(*) AS n, sum(id) AS total FROM orders) t
    WITH t AS (SELECT customer, sum(id) AS s FROM orders GROUP BY 1) SELECT customer, s / 2 FROM t ORDER BY 1
    SELECT id FROM orders WHERE id / 2 = 1 ORDER BY 1
    SELECT id / 3, count(*) FROM orders GROUP BY id / 3 ORDER BY id / 3
    SELECT id / 3 AS third, count(*) FROM orders GROUP BY third HAVING count(*) / 2 = 1 ORDER BY third
    each length(name) / 2, row_number() OVER (ORDER BY id) / 2, sum(id) OVER (ORDER BY id) / 2
    each (SELECT max(c.id) / 3 + orders.id / 2 FROM customers c)
    each id / nullif(small, 0), price / nullif(price, 0)
    SELECT round(2.5), round(3.5), round(-2.5), round(2.5::float8), round(3.5::float8), round(-0.4), round(7), round(1234.567, 2), round(1234.567, -2)
    each round(price), round(price, 1), round(ratio), round(weight), round(price / 3, 2), round(id / 2.0), round(ratio::numeric, 2)
    SELECT round(avg(id), 2), round(avg(price)), round(100.0 * count(paid) / count(*), 1), round(sum(price) / 7, 4) FROM orders
    each floor(price), ceil(price), trunc(price), trunc(price, 1), floor(ratio), ceiling(ratio), floor(id), floor(id / 2.0), sign(price), abs(price), abs(id)
    SELECT 0.1 + 0.2, 0.1 + 0.2 = 0.3, 0.3 / 0.1, floor(0.3 / 0.1), floor(29 / 100.0 * 100), 1.005 * 1000, round(1.005, 2)
    SELECT 2 ^ 10, power(2, 0.5), power(2.0, 3), 2 ^ 3 ^ 2, -2 ^ 2, sqrt(2), sqrt(2.0), cbrt(27), exp(1), ln(10), log(100), log(2, 8), log10(1000), pi()
    SELECT 5 & 3, 5 | 3, 1 << 4, 256 >> 2, ~5
    SELECT div(7, 2), div(-7.5, 2), gcd(12, 18), lcm(4, 6), factorial(5), to_hex(255), to_hex(-1), degrees(pi()), atan2(1, 1)
    each width_bucket(price, 0, 100, 10), width_bucket(ratio, 0, 4, 4)
    each floor((price - 0) / 12.5) * 12.5 + 0
    each greatest(id, small, NULL), least(price, 3), coalesce(price, 0), coalesce(ratio, id)
    SELECT id FROM orders WHERE weight = 0.1 OR weight = 1.5 ORDER BY 1
    SELECT id FROM orders WHERE big = 9007199254740993 OR price = '2.5' OR id = '3' OR paid = 'no' ORDER BY 1
    SELECT 1 + '2', '3' * 2.5, 2147483647::bigint + 1, 7 / '2'`,
  casts: lines`
    SELECT 1.23456::numeric, '1.23456'::numeric, 123456789012345678::numeric, 1.23456::numeric(5, 2), 1.5::numeric(5), 0.1::float8::numeric
    each price::numeric, id::numeric, big::numeric, ratio::numeric, CAST(price AS decimal), weight::numeric
    SELECT 0.1::float, 16777217::float, 0.1::float(24), 0.1::double precision, 1 / 3::float, 0.1::real::float8
    SELECT 2.5::int, 3.5::int, (-2.5)::int, 2.5::float8::int, 3.5::float8::int, (5 / 2.0)::int, ' 12 '::int, true::int, 1::boolean
    each price::int, CAST(weight AS integer), (id / 2.0)::bigint
    each id::text, price::text, ratio::text, weight::text, paid::text, day::text, placed::text, sent::text, tags::text
    SELECT 'abcdef'::varchar(3), 'é€x'::varchar(2), 12345::varchar(2), 'a'::varchar, CAST('a' AS character varying)
    SELECT 'yes'::boolean, 'off'::boolean, 't'::bool, '0'::boolean
    each day::timestamp, day::timestamptz, placed::date, sent::date, sent::timestamp, placed::timestamptz, placed::time
    each placed::timestamp(0), sent::timestamptz(1), CAST(placed AS timestamp without time zone), CAST(placed AS timestamp with time zone)
    SELECT '2024-01-02T03:04:05Z'::timestamptz, '2024-01-02T03:04:05.123+02:00'::timestamptz, '2024-01-02 03:04+02'::timestamp, '20240102'::date, 'epoch'::timestamp
    SELECT v::timestamp, v::timestamptz, v::date FROM (VALUES ('2024-01-02 01:04:05+02'), ('2024-01-02')) t(v)
    SELECT v::int, v::numeric, v::float8, v::numeric(10, 1) FROM (VALUES ('12'), (' -3 ')) t(v)
    SELECT '{1,2}'::int[], '{a,"b c",NULL}'::text[], ARRAY[1, 2]::text[], ARRAY['1']::int[]
    each pg_typeof(id / 2)::text, pg_typeof(price / 2)::text, pg_typeof(sent)::text`,
  sorting: lines`
    SELECT id FROM orders ORDER BY price DESC
    SELECT id FROM orders ORDER BY price
    SELECT id FROM orders ORDER BY price DESC NULLS LAST
    SELECT id FROM orders ORDER BY price NULLS FIRST
    SELECT id FROM orders ORDER BY sent DESC LIMIT 2
    SELECT id FROM orders ORDER BY name DESC LIMIT 3 OFFSET 1
    SELECT id FROM orders ORDER BY paid DESC, id OFFSET 2 ROWS FETCH FIRST 3 ROWS ONLY
    SELECT id FROM orders ORDER BY id LIMIT ALL
    SELECT customer, sum(price) FROM orders GROUP BY 1 ORDER BY 2 DESC LIMIT 2
    SELECT rank() OVER (ORDER BY price DESC), first_value(id) OVER (ORDER BY day DESC), lag(id) OVER w FROM orders WINDOW w AS (ORDER BY big DESC) ORDER BY id
    SELECT array_agg(id ORDER BY price DESC), string_agg(id::text, ',' ORDER BY day DESC) FROM orders
    SELECT DISTINCT ON (country) country, id FROM customers ORDER BY country DESC, id DESC
    SELECT customer FROM orders UNION SELECT id FROM customers ORDER BY 1 DESC
    SELECT * FROM (SELECT id FROM orders ORDER BY ratio DESC LIMIT 2) t ORDER BY id
    SELECT name FROM orders ORDER BY name COLLATE "C"`,
  patterns: lines`
    each name LIKE 'a\_b', name LIKE 'a_b', name LIKE '%\%%', name NOT LIKE 'a\_%', name ILIKE 'A\_B', name LIKE '%\\%', name NOT ILIKE 'ü%'
    SELECT id FROM orders WHERE name LIKE 'a\_b' ORDER BY 1
    SELECT id FROM orders WHERE lower(name) LIKE '%' || '\%' || '%' ORDER BY 1
    each name LIKE 'a!_b' ESCAPE '!', name LIKE '%\%' ESCAPE '', name ~~ 'a%', name !~~* 'A%'
    each name LIKE ANY (ARRAY['a\_%', '5%']), name NOT LIKE ALL (ARRAY['a%', '5%']), name ILIKE ANY ('{A%,ü%}')
    each name ~ 'b', name ~ '^a.b$', name !~ 'X', name ~* 'axB', name !~* '^A', name ~ '^\w+ \w+$', name ~ 'slash..line', name ~ '[[:upper:]]'
    each name SIMILAR TO 'a_b', name SIMILAR TO '%(X|off)%', name NOT SIMILAR TO 'a.b', name SIMILAR TO '[0-9]+\%%'
    each substring(name FROM '[a-z]+'), substring(name FROM '(\d+)%'), substring(name, 'a(.)b')
    each regexp_replace(name, '[a-z]', '*'), regexp_replace(name, '[a-z]', '*', 'g'), regexp_replace(name, '(a)(.)', '\2\1\&'), regexp_replace(name, 'x', '', 'gi')
    each regexp_match(name, '(a)(_)?'), regexp_match(name, '\d+'), (regexp_match(name, '(\w+) (\w+)'))[2]
    SELECT id, regexp_matches(name, '[a-z]+', 'g') FROM orders WHERE id = 5
    SELECT regexp_matches('foobar', '(o+)(b)')
    SELECT regexp_split_to_array('a, b,c', ',\s*'), regexp_count('banana', 'an'), regexp_like('Ab', 'a', 'i'), regexp_substr('ab12', '\d+')
    SELECT regexp_split_to_table('a b  c', '\s+')
    SELECT 'a word' ~ '\yword\y', 'abc' ^@ 'ab', starts_with('abc', 'ab')`,
  text: lines`
    each length(name), char_length(name), octet_length(name), upper(name), lower(name), initcap(name), reverse(name), md5(name)
    each substr(name, 2), substr(name, 0, 2), substr(name, -1, 4), substr(name, -2), substring(name FROM 2 FOR 3), substring(name FOR 2), substr(name, id - 3, 3)
    each left(name, 2), left(name, -1), right(name, 2), right(name, -1), lpad(name, 5), rpad(name, 5, 'xy'), lpad(id::text, 3, '0'), repeat(name, 2)
    each btrim(name), btrim(name, 'ab'), trim(BOTH 'a' FROM name), trim(LEADING FROM name), trim(TRAILING 'b' FROM name), ltrim(name, ' b'), rtrim(name)
    each position('b' IN name), strpos(name, ' '), replace(name, 'a', 'A'), translate(name, 'ab', 'x'), ascii(name), overlay(name PLACING '#' FROM 2 FOR 1)
    each split_part(name, ' ', 1), split_part(name, ' ', 2), split_part(name, ' ', -1), split_part(name, '', 1)
    each name || '!', id || name, 'n' || price, 'at ' || sent, 'is ' || paid, 'r' || ratio, name || NULL
    each concat(name, id, NULL, paid), concat_ws('-', id, name, ratio, day), concat(sent)
    each format('%s has %s%%', name, id), format('%L', name), format('%2$s %1$s', id, paid), quote_literal(name), quote_nullable(id)
    SELECT chr(233), encode('abc', 'hex'), encode('abc', 'base64'), decode('6162', 'hex'), convert_from('\x6162', 'UTF8'), sha256('a'), length('\x0102'::bytea)
    each to_char(price, 'FM999,990.00'), to_char(price, '99999.9'), to_char(id, '000'), to_char(id, 'FM00'), to_char(price, '99'), to_char(weight::numeric, 'FM9999990.0%')
    SELECT to_number('1,234.56', '9,999.99'), to_number('-12', '999')
    each name = '', name < 'a', name BETWEEN 'a' AND 'b', nullif(name, ''), coalesce(name, '(none)'), name IS DISTINCT FROM 'a_b'`,
  dates: lines`
    each extract(year FROM day), extract(quarter FROM day), extract(month FROM day), extract(week FROM day), extract(day FROM day), extract(dow FROM day), extract(isodow FROM day), extract(doy FROM day), extract(isoyear FROM day)
    each extract(hour FROM placed), extract(minute FROM placed), extract(second FROM placed), extract(milliseconds FROM placed), extract(microseconds FROM placed)
    each extract(epoch FROM placed), extract(epoch FROM sent), extract(epoch FROM day), date_part('epoch', sent), date_part('second', placed), date_part('year', day)
    each extract(month FROM day) / 2, extract(year FROM day) / 10, extract(hour FROM sent)::int / 6, extract(century FROM day), extract(decade FROM day)
    SELECT id FROM orders WHERE extract(year FROM day) = 2024 AND extract(month FROM day) / 2 = 0.5 ORDER BY 1
    each extract(epoch FROM sent - placed), extract(day FROM sent - placed), extract(hour FROM sent - placed), extract(epoch FROM age(day, DATE '2020-01-01'))
    each date_trunc('day', day), date_trunc('week', day), date_trunc('month', placed), date_trunc('quarter', sent), date_trunc('year', day), date_trunc('hour', sent), date_trunc('second', placed)
    each date_trunc('decade', placed), date_trunc('century', placed), date_trunc('milliseconds', placed), date_trunc('MONTH', day)::date, date_trunc('day', sent, 'America/New_York')
    each day + 1, day - 1, day - DATE '2024-01-01', (day - DATE '2024-01-01') / 7, day + INTERVAL '1 month', day - INTERVAL '1 year', day + TIME '10:00'
    each placed + INTERVAL '1 month', sent - INTERVAL '36 hours', sent - placed, placed - day, placed - TIMESTAMP '2024-01-01', sent + '1 day', sent - TIMESTAMPTZ '2024-01-01'
    each age(placed, TIMESTAMP '2020-02-29'), age(day, DATE '2025-03-31'), age(sent, placed)
    each id * INTERVAL '1 day', INTERVAL '1 hour' * 1.5, INTERVAL '1 day' / id, price * INTERVAL '1 second', (id || ' days')::interval
    each sent AT TIME ZONE 'America/New_York', placed AT TIME ZONE 'Asia/Kolkata', timezone('UTC', sent), placed AT TIME ZONE 'UTC' AT TIME ZONE 'Europe/Paris'
    each to_char(placed, 'YYYY-MM-DD HH24:MI:SS'), to_char(sent, 'YYYY-MM-DD"T"HH24:MI:SS.MSOF'), to_char(day, 'Mon DD, YYYY'), to_char(placed, 'HH12:MI am')
    each to_char(day, 'Day'), to_char(day, 'FMDay, FMDD FMMonth'), to_char(day, 'DY MON'), to_char(day, 'YYYY-"Q"Q'), to_char(day, 'IYYY-IW'), to_char(day, 'D DDD WW W'), to_char(day, 'yyyymm')
    SELECT to_date('2024-02-29', 'YYYY-MM-DD'), to_date('05 Dec 2000', 'DD Mon YYYY'), to_date('20240229', 'YYYYMMDD'), to_timestamp('2024-01-02 03:04:05.678000', 'YYYY-MM-DD HH24:MI:SS.US')
    SELECT to_timestamp('2024-01-02 03:04:05.5', 'YYYY-MM-DD HH24:MI:SS.US'), to_timestamp('2024-01-02 03:04:05.5', 'YYYY-MM-DD HH24:MI:SS.MS'), to_timestamp('01/02/2024 03:04 PM', 'MM/DD/YYYY HH12:MI AM')
    SELECT to_timestamp(1700000000), to_timestamp(1700000000.5), to_timestamp(1700000000123 / 1000), to_timestamp(0)::date
    SELECT make_date(2024, 2, 29), make_interval(days => 3, hours => 2), make_interval(1, 2), make_timestamp(2024, 1, 2, 3, 4, 5.5), make_time(1, 2, 3)
    each date_bin('15 minutes', placed, TIMESTAMP '2001-01-01'), date_bin('7 days', sent, TIMESTAMPTZ '2024-01-01')
    SELECT id FROM orders WHERE placed > '2024-01-31T10:20:35Z' AND day <= '2024-06-30' AND sent < '2025-01-01 02:00+02' ORDER BY 1
    SELECT id FROM orders WHERE placed = '2024-02-29 00:00:00+05' OR day = '2024-01-31 23:00' ORDER BY 1
    SELECT id FROM orders WHERE day BETWEEN '2023-12-31' AND TIMESTAMP '2024-01-31 00:00' OR date(sent) = '2024-03-10' ORDER BY 1
    SELECT count(*) FROM orders WHERE sent < now() AND day < current_date AND placed < localtimestamp AND sent < current_timestamp - INTERVAL '1 day' AND day < 'today'
    SELECT min(day), max(sent), max(sent) - min(sent), sum(sent - placed), date_trunc('milliseconds', avg(sent - placed)) FROM orders
    each isfinite(day), sum(sent - placed) OVER (PARTITION BY customer)`,
  collections: lines`
    each tags[1], tags[0], tags[-1], tags[9], tags[1:2], tags[2:], array_length(tags, 1), cardinality(tags), array_upper(tags, 1)
    each 'x' = ANY (tags), 'x' <> ALL (tags), tags @> ARRAY['x'], tags && ARRAY['z', 'q'], tags <@ '{x,z}', array_position(tags, 'z')
    each id = ANY ('{1,2}'), id = ANY (ARRAY[3, NULL]), id <> ALL ('{1,2}'), id > ANY ('{5,6}'::int[]), name = ANY ('{a_b,""}')
    each array_to_string(tags, '|'), tags || 'w'::text, tags || ARRAY['w'], array_append(tags, 'w'), array_remove(tags, 'x'), string_to_array(name, ' ')
    SELECT id, unnest(tags) FROM orders ORDER BY 1, 2
    SELECT id, tag FROM orders, unnest(tags) AS tag ORDER BY 1, 2
    SELECT id, t.tag, t.n FROM orders CROSS JOIN LATERAL unnest(tags) WITH ORDINALITY t(tag, n) ORDER BY 1, 3
    SELECT generate_series(1, 3)
    SELECT n, n / 2 FROM generate_series(1, 10, 3) n
    SELECT * FROM generate_series(DATE '2024-01-30', DATE '2024-02-02', INTERVAL '1 day')
    SELECT d::date, count(id) FROM generate_series('2024-01-30'::timestamp, '2024-02-01', '1 day') AS g(d) LEFT JOIN orders ON day = d::date GROUP BY 1 ORDER BY 1
    each doc::json ->> 's', doc::jsonb ->> 'n', doc::json ->> 'z', doc::json ->> 't', doc::json ->> 1, doc::json ->> -1 IS NULL, doc::json -> 'a' -> 'b' ->> 2
    each doc::json #>> '{a,b,0}', doc::jsonb #>> '{2,k}', (doc::json #>> ARRAY['n']::text[])::float, (doc::jsonb ->> 'n')::numeric * 2, doc::json #> '{a,b}'
    each json_extract_path_text(doc::json, 'a', 'b', '2'), json_typeof(doc::json), jsonb_typeof(doc::jsonb -> 'n'), json_array_length(doc::json -> 'a' -> 'b')
    SELECT id FROM orders WHERE doc::jsonb ->> 's' = 'text' OR (doc::jsonb ->> 'n')::float8 < 0 ORDER BY 1
    SELECT value FROM json_array_elements_text('["a", 1]')
    each json_build_object('id', id, 'at', sent, 'name', name), to_json(tags), json_build_array(id, paid)
    SELECT json_agg(id ORDER BY id), array_agg(DISTINCT customer ORDER BY customer) FROM orders`,
  aggregates: lines`
    SELECT count(*), count(price), count(DISTINCT customer), bool_and(paid), bool_or(paid), every(id > 0) FROM orders
    SELECT count(*), sum(id), avg(id), max(name), array_agg(id), string_agg(name, ',') FROM orders WHERE false
    SELECT stddev(id), stddev_pop(price), variance(id), var_pop(weight), corr(id, small), covar_pop(id, small), regr_slope(id, small), regr_count(id, small) FROM orders
    SELECT customer, stddev(id), corr(id, id) FROM orders GROUP BY 1 ORDER BY 1
    SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY price), percentile_disc(0.5) WITHIN GROUP (ORDER BY price), mode() WITHIN GROUP (ORDER BY paid) FROM orders
    SELECT percentile_cont(0.25) WITHIN GROUP (ORDER BY id DESC), percentile_cont(ARRAY[0.1, 0.9]) WITHIN GROUP (ORDER BY id), percentile_disc(0.3) WITHIN GROUP (ORDER BY id) FROM orders
    SELECT customer, paid, sum(id), grouping(customer, paid) FROM orders GROUP BY ROLLUP (customer, paid) ORDER BY 4, 1, 2
    each ntile(3) OVER (ORDER BY id), percent_rank() OVER (ORDER BY id), avg(id) OVER (ORDER BY id ROWS 2 PRECEDING), sum(price) OVER (PARTITION BY customer), lead(price, 1, 0) OVER (ORDER BY id)
    SELECT c."Full Name", count(o.id), coalesce(sum(o.price), 0) FROM customers c LEFT JOIN orders o ON o.customer = c.id AND o.id / 2 > 0 GROUP BY 1 ORDER BY 1
    SELECT id FROM customers WHERE id NOT IN (SELECT customer FROM orders) OR EXISTS (SELECT FROM orders WHERE customer = customers.id AND price > 100) ORDER BY 1
    SELECT id, country, name FROM customers FULL JOIN orders USING (id) ORDER BY id
    SELECT c.id, o.half FROM customers c LEFT JOIN LATERAL (SELECT id / 2 AS half FROM orders WHERE customer = c.id ORDER BY price DESC LIMIT 1) o ON true ORDER BY 1
    WITH RECURSIVE halves(n) AS (SELECT 100 UNION ALL SELECT n / 2 FROM halves WHERE n > 1) SELECT n FROM halves
    SELECT id FROM orders EXCEPT SELECT id FROM customers ORDER BY 1
    each paid IS TRUE, paid IS NOT FALSE, paid IS UNKNOWN, price ISNULL, (id, customer) = (1, 1), (id, customer) IN ((2, 1), (3, 3))`,
  corners: lines`
    SELECT array_remove(tags, item), regexp_matches(place, '(b)'), array_to_string(ARRAY[NULL], ',', item) FROM (SELECT ARRAY['x', 'y'] AS tags, 'x' AS item, 'abc' AS place) t
    SELECT x / 2 FROM (SELECT 7 AS x UNION ALL SELECT 7.5) t ORDER BY 1
    SELECT round(x) FROM (SELECT 5 / 2.0 AS x UNION ALL SELECT 4.5::float8) t ORDER BY 1
    SELECT 10 AS x UNION ALL SELECT '9' ORDER BY 1
    SELECT x FROM (VALUES (10), ('9')) t(x) ORDER BY 1
    SELECT round(half), half::int FROM (SELECT * FROM (SELECT id / 2.0 AS half FROM orders) a) b ORDER BY half
    SELECT id % 2 AS parity, max(id) / 2 FROM orders GROUP BY 1 ORDER BY max(id) / 2 DESC, 1
    SELECT DISTINCT id / 3 FROM orders ORDER BY id / 3 DESC
    SELECT -id AS id FROM orders ORDER BY id / 2, id
    SELECT id / 2 AS small, small / 2 FROM orders ORDER BY id
    each CASE id / 2 WHEN 1 THEN 'one' WHEN '2' THEN 'two' END, CASE WHEN small = 0 THEN 0 ELSE id / small END, CASE WHEN paid THEN price ELSE '0.005' END
    each coalesce(price, 0.001), coalesce(big, 0.5), greatest(price, 1 / 3.0), nullif(price, 2.5), least(day, '2024-01-01')
    each big + 1, big * 1.5, big::numeric + 0.5, big = 9007199254740992.5, big % 10, abs(big), round(big::numeric, -1)
    each price * price * price * price, price * 1000000000000, price + 1e20, price * 0.000001 * 0.000001
    SELECT sum(price * id), sum(price * 1.075), sum(weight), sum(ratio) / count(*), avg(small), sum(id::bigint * id) FROM orders
    SELECT 1 / 3.0 * 3, 10 / 4.0 = 2.5, (2 / 3.0)::numeric(10, 4), 1e-3 * 5, .5 + 1., 5 % -3, mod(-7.5, 2), -7 / 2.0, 2 * 3 / 4, 2 / 4 * 3
    SELECT -2147483648, -9223372036854775808, 9223372036854775808, 1_000
    SELECT sign(-2), sign(0.0), trunc(-2.7), ceil(-0.5), round(-0.5), round(0.5::float8), round(-0.4::float8), abs(-2.50), power(2, 62), power(10, -2)
    SELECT 'NaN'::float8 > 1e308, greatest('NaN'::float8, 1), 'Infinity'::float8 * 0, 0::float8 * -1
    SELECT 'a' || 1 + 2, 1 + 2 || 'a', NOT 1 = 2 IS NULL, 2 * 3 ^ 2, - 2 % 3, 1 << 2 + 1, 'a' || 'b' LIKE 'a%', 1 != 2, 3 & 1 + 1, 1 | 2 & 4
    SELECT 1::bigint << 40, -8 >> 1
    SELECT upper('strasse'), lower('ÀB'), initcap('o''neil mc-donald 2nd x_y'), length('é'), length('👩‍👩‍👧'), left('👩‍👩‍👧', 1), ascii('é'), ascii('')
    SELECT replace('abc', '', 'x'), strpos('abc', ''), repeat('a', -1), lpad('abc', 2), lpad('abc', -1), translate('abc', 'aa', 'xy'), concat_ws(NULL, 'a')
    SELECT regexp_replace('abc', '', '-', 'g'), regexp_replace('abc', 'x*', '-', 'g'), regexp_replace(E'a\nb', '^b', '-'), regexp_split_to_array('abc', ''), regexp_split_to_array(' a', '\s*')
    SELECT substring('foobar' FROM 'o|oob'), regexp_replace('abcd', 'a|ab|abc', '-')
    SELECT substring('2024-01-02' FROM '\d{4}'), 'a.b' ~ '\.', 'é' ~ '^.$', 'A' ~* '[a-z]', E'a\n' ~ 'a$', '٣' ~ '\d', 'a b' ~ '\S\s\S'
    SELECT string_to_array('a,,b', ',', ''), string_to_array('abc', NULL), string_to_array('', ','), array_length('{}'::int[], 1), array_position(ARRAY[1, NULL], NULL), array_prepend(0, ARRAY[1])
    SELECT ARRAY[1, 2] < ARRAY[1, 3], ARRAY[1, NULL] = ARRAY[1, NULL], 1 = ANY (NULL::int[]), NULL = ANY ('{}'::int[]), 1 <> ALL (ARRAY[2, NULL]), ARRAY[NULL::int] && ARRAY[NULL::int]
    SELECT (1, NULL) = (1, NULL), (1, NULL) = (2, NULL), (1, 2) < (1, NULL), (NULL, NULL) IS NULL, (1, NULL) IS NOT NULL
    SELECT id FROM orders WHERE (customer, id) > (2, 3) ORDER BY 1
    SELECT id FROM orders WHERE (id, customer) NOT IN ((6, 1), (1, 1)) ORDER BY 1
    SELECT DATE '2024-01-31' + INTERVAL '1 month', DATE '2024-03-31' - INTERVAL '1 month 1 day', TIME '23:00' + INTERVAL '2 hours', TIMESTAMP '2024-01-01' - TIMESTAMP '2024-03-01 12:00'
    SELECT INTERVAL '1 month' = INTERVAL '30 days', INTERVAL '1 month' * 0.5, INTERVAL '1 month' / 4, -INTERVAL '1 day 2 hours', INTERVAL '-1 day 2 hours', INTERVAL '100 hours', INTERVAL '10'
    SELECT INTERVAL '1:30', INTERVAL '1 year 2 mons', INTERVAL '0.5 seconds', INTERVAL '1 d', INTERVAL '3 ms', INTERVAL '1.5 years', INTERVAL '1.5 weeks', INTERVAL '1d 2h'
    SELECT INTERVAL '1.5' HOUR, INTERVAL '2' MONTH
    SELECT extract(month FROM INTERVAL '14 months'), extract(hour FROM INTERVAL '50 hours'), extract(epoch FROM INTERVAL '1 year 1 month'), date_part('epoch', INTERVAL '1 year'), date_trunc('hour', INTERVAL '1 day 2:30'), extract(quarter FROM INTERVAL '4 months')
    SELECT extract(hour FROM TIME '10:20:30.5'), extract(second FROM TIME '10:20:30.5'), extract(epoch FROM TIME '01:00'), date_trunc('millennium', TIMESTAMP '2000-06-01')
    SELECT TIMESTAMP '2024-03-10 02:30' AT TIME ZONE 'America/New_York', TIMESTAMP '2024-11-03 01:30' AT TIME ZONE 'America/New_York', TIMESTAMP '2024-01-01 00:00:00.0000005', TIMESTAMP '2024-01-01 00:00:00.9999999'
    SELECT to_date('2024-1-2', 'YYYY-MM-DD'), to_date('2024-03', 'YYYY-MM'), to_timestamp('2024-01-02 12:00:00', 'YYYY-MM-DD HH:MI:SS'), to_date('2024-10', 'IYYY-IW'), to_timestamp('2024-01-02 10:00 +02', 'YYYY-MM-DD HH24:MI TZH')
    SELECT to_char(TIMESTAMP '2024-01-02 00:05:06', 'HH:MI AM US Month YY'), to_char(-0.004, '0.00'), to_char(1234.5, '9G999D99'), to_char(0, '999'), to_char(0.5, 'FM9.99')
    SELECT date('2024-01-02 10:00'), date(TIMESTAMP '2024-01-02 10:00')
    SELECT '{"a.b": 1, "a/b": 2}'::json ->> 'a.b', '{"a/b": 2}'::json ->> 'a/b', '{"a": null}'::json -> 'a', '{"c": 12345678901234567890123}'::json ->> 'c'
    SELECT ('{"a": "x"}'::json -> 'a')::text, ('{"a": 5}'::jsonb -> 'a')::int, row_to_json(c) FROM customers c WHERE id = 1
    SELECT json_object_keys('{"a": 1, "b": 2}')
    SELECT string_agg(DISTINCT country, ', ' ORDER BY country), array_agg(country ORDER BY id), bit_or(id), count(DISTINCT (id, country)), min(ARRAY[id]) FROM customers
    each sum(id) OVER (ORDER BY day RANGE INTERVAL '60 days' PRECEDING), nth_value(id, 2) OVER (ORDER BY id), cume_dist() OVER (ORDER BY price DESC), lag(price, 1, 0.005) OVER (ORDER BY id)
    SELECT generate_series(1, 3), unnest(ARRAY['a', 'b'])
    SELECT n FROM generate_series(TIMESTAMP '2024-01-31', '2024-04-30', '1 month') n
    SELECT count(*) FROM generate_series(5, 1)
    SELECT id FROM orders WHERE id > ALL (SELECT id FROM customers) AND id = SOME (SELECT id FROM orders) ORDER BY 1
    WITH show(at) AS (SELECT sent FROM orders) SELECT at AT TIME ZONE 'UTC', show.at, 'at' FROM show WHERE at > '2024-01-01' ORDER BY at
    SELECT 1 UNION SELECT 2 INTERSECT SELECT 3
    SELECT overlay('abc' PLACING 'X' FROM 2), 'a' IS NOT DISTINCT FROM 'a', true > false, md5('é'), bit_length('é')
    SELECT 1 AS day, 2 AS "select", 3 name, 4 AS order, 5 AS at, 6 AS "Ü", 7 AS Ü`,
  "Grafana's kind": lines`
    SELECT floor(extract(epoch from sent) / 300) * 300 AS "time", avg(price) AS "value" FROM orders WHERE sent BETWEEN '2023-01-01T00:00:00Z' AND '2024-12-31T23:59:59.999Z' GROUP BY 1 ORDER BY 1
    SELECT extract(epoch from placed) as "time", name AS metric, ratio FROM orders WHERE placed >= '2024-01-01T00:00:00Z' ORDER BY 1
    SELECT floor((big) / 60) * 60 AS "time", count(*) FROM orders WHERE big >= 0 AND big <= 2000000000 GROUP BY 1 ORDER BY 1
    SELECT DISTINCT name AS __text, id AS __value FROM orders WHERE name IN ('a_b', 'aXb') ORDER BY 2`,
  "Superset's kind": lines`
    SELECT DATE_TRUNC('day', sent) AS sent, COUNT(*) AS count FROM public.orders WHERE sent >= TO_TIMESTAMP('2024-01-01 00:00:00.000000', 'YYYY-MM-DD HH24:MI:SS.US') AND sent < TO_TIMESTAMP('2025-01-01 00:00:00.000000', 'YYYY-MM-DD HH24:MI:SS.US') GROUP BY DATE_TRUNC('day', sent) ORDER BY count DESC, 1 LIMIT 10000
    SELECT DATE_TRUNC('month', day) AS day, sum(price) AS "SUM(price)" FROM public.orders WHERE day >= TO_DATE('2024-01-01', 'YYYY-MM-DD') GROUP BY DATE_TRUNC('month', day) ORDER BY "SUM(price)" DESC
    each DATE_TRUNC('minute', placed) + INTERVAL '5 seconds' * FLOOR(EXTRACT(SECOND FROM placed) / 5), DATE_TRUNC('hour', sent) + INTERVAL '15 minutes' * FLOOR(EXTRACT(MINUTE FROM sent) / 15)
    each (timestamp 'epoch' + id * interval '1 second'), DATE_TRUNC('day', (timestamp 'epoch' + (small / 1000) * interval '1 second'))
    SELECT customer AS customer, AVG(price) AS "AVG(price)", COUNT(DISTINCT name) AS "COUNT_DISTINCT(name)" FROM (SELECT * FROM orders) AS virtual_table WHERE name ILIKE '%a%' GROUP BY customer ORDER BY "AVG(price)" DESC`,
  "Metabase's kind": lines`
    SELECT CAST("public"."orders"."sent" AS date) AS "sent", COUNT(*) AS "count" FROM "public"."orders" GROUP BY CAST("public"."orders"."sent" AS date) ORDER BY CAST("public"."orders"."sent" AS date) ASC
    each (DATE_TRUNC('week', (placed + INTERVAL '1 day')) + INTERVAL '-1 day'), CAST(extract(hour from sent) AS integer), CAST(extract(second from placed) AS integer)
    each COALESCE(NULLIF(((CAST(extract(isodow from day) AS integer) + 1) % 7), 0), 7), CEIL((CAST(extract(doy from day) AS integer) / 7.0))
    each CAST(extract(day from (DATE_TRUNC('day', sent) - DATE_TRUNC('day', placed))) AS integer) / 7, CAST(extract(year from AGE(DATE_TRUNC('day', sent), DATE_TRUNC('day', day))) AS integer)
    each CAST(TRUNC(extract(epoch from sent) - extract(epoch from placed)) AS bigint) / 3600, CAST(price AS float) / NULLIF(CAST(id AS float), 0.0)
    SELECT FLOOR((price / 20.0)) * 20.0 AS "price", COUNT(*) FROM orders GROUP BY FLOOR((price / 20.0)) * 20.0 ORDER BY FLOOR((price / 20.0)) * 20.0 ASC
    SELECT SUM(CASE WHEN paid = TRUE THEN 1 ELSE 0.0 END) / COUNT(*) AS "share", SUM(SUM(price)) OVER (ORDER BY customer ROWS UNBOUNDED PRECEDING) FROM orders GROUP BY customer ORDER BY customer
    SELECT "source"."s" FROM (SELECT SUBSTRING(name, 1, 1234) AS "s", (doc::jsonb#>> array['a', 'b', '0']::text[])::bigint AS "b" FROM orders) AS "source" WHERE "source"."b" = 1 LIMIT 10000
    SELECT TRUE AS "_" FROM "public"."orders" WHERE 1 <> 1 LIMIT 0`,
  "Tableau's and Power BI's kind": lines`
    each CAST((DATE_TRUNC('DAY', CAST(day AS DATE)) + (-EXTRACT(DOW FROM day) * INTERVAL '1 DAY')) AS DATE), CAST(TRUNC(EXTRACT(YEAR FROM placed)) AS INTEGER), 1 + CAST(EXTRACT(DOW FROM day) AS INTEGER)
    each CAST(FLOOR((7 + EXTRACT(DOY FROM day) - 1 + EXTRACT(DOW FROM DATE_TRUNC('YEAR', day))) / 7) AS INTEGER), (CAST(sent AS DATE) - CAST(placed AS DATE))
    SELECT SUM(1) AS "cnt:orders:ok", (CASE WHEN SUM(id) = 0 THEN NULL ELSE CAST(SUM(price) AS DOUBLE PRECISION) / SUM(id) END) AS "usr:ratio" FROM "public"."orders" "orders" HAVING (COUNT(1) > 0)
    each STRPOS(CAST(name AS TEXT), 'b') > 0, SUBSTR(name, 1, LENGTH('a_')) = 'a_', RTRIM(LTRIM(name)), CAST(TRUNC(CAST(price AS DOUBLE PRECISION)) AS BIGINT)
    select "_"."id" as "c1", cast("_"."price" as decimal) as "c2" from (select "$Table"."id", "$Table"."price" from "public"."orders" "$Table") "_" where "_"."id" in (1, 2) order by "_"."id" limit 1000001`,
};

/** PostgreSQL refuses each, and Sluice must too, with the same SQLSTATE. */
export const FAILING: readonly string[] = lines`
  SELECT 1 / 0
  each id / small
  each price / 0
  each ratio / 0
  each id % small
  each sqrt(ratio)
  each ln(price)
  SELECT power(0, -1)
  SELECT acos(2)
  SELECT 2147483647 + 1
  each big::int
  each price::numeric(3, 1)
  SELECT 'abc'::int
  SELECT '1.5'::int
  each name::int
  SELECT id FROM orders WHERE id = '1.5'
  SELECT id FROM orders WHERE paid = 'maybe'
  SELECT 'soon'::date
  SELECT substr('abc', 1, -1)
  SELECT (SELECT id FROM orders)
  SELECT nothing FROM orders
  SELECT * FROM nothing
  SELECT nothing(1)
  SELECT id FROM orders, customers
  SELECT name, count(*) FROM orders
  SELECT FROM WHERE
  SELECT 'open
  SELECT '{1,2'::int[]
  SELECT a FROM (SELECT 1 AS a, 2 AS a) t
  WITH t AS (SELECT * FROM orders JOIN customers ON true) SELECT (SELECT t.id) FROM t
  SELECT * FROM (SELECT 1 AS id, 2 AS id) t JOIN customers USING (id)
  SELECT min(id) AS a, max(id) AS a FROM orders ORDER BY a
  SELECT id FROM orders WHERE name = 1
  SELECT id FROM orders WHERE id::text = id
  SELECT id FROM orders WHERE id::text IN (1, 2.5)
  SELECT id FROM orders WHERE id::text IN (SELECT id FROM customers)
  SELECT id FROM orders WHERE id = ANY (ARRAY['1'::text])
  SELECT id FROM orders WHERE day::text = day
  SELECT id FROM orders WHERE paid = 1
  each CASE id::text WHEN 1 THEN 2 END
  each nullif(id::text, 1)
  SELECT * FROM orders JOIN (SELECT * FROM customers) c (name, id) USING (id)
  SHOW nothing`;

/** PostgreSQL answers these. Sluice cannot give the same, and so must refuse them. */
export const UNSUPPORTED: readonly string[] = lines`
  SELECT 'a'::char(3)
  SELECT now() AT TIME ZONE 'UTC+2'
  SELECT to_char(DATE '2024-01-01', 'DDth')
  SELECT to_char(12, 'RN')
  SELECT '{"a": 1}'::jsonb @> '{"a": 1}'
  SELECT 'ab' ~ '\mab'
  SELECT 123456789012345678901234567890123456789012345::numeric + 1
  SELECT * FROM (SELECT 1 AS a, 2 AS "A") t
  SELECT 5 # 3
  SELECT to_char(DATE '0001-01-01' - 400, 'YYYY-MM-DD')
  SELECT a_1 FROM (SELECT 1 AS a, 2 AS a, 3 AS a_1) t
  SELECT row_to_json(t) FROM (SELECT 1 AS a, 2 AS a) t
  SELECT (SELECT id FROM (SELECT 9 AS "ID") t) FROM orders
  SELECT -id AS "ID" FROM orders ORDER BY id
  SELECT * FROM (SELECT 1 AS "ID") t NATURAL JOIN customers
  SELECT substring('ab' FROM 'a|a.')
  SELECT substring('ab' FROM 'a?(?:ab)?')
  SELECT regexp_match('a=1;b=2;', '(\w+)=(.*?);')
  SELECT regexp_match('ab12', '(.*?)(\d+)')
  SELECT regexp_match('ab', '(a|a.)(b?)')
  each regexp_replace('ab', name || '|a.', '')
  SELECT '{"b": 1, "a": 2}'::jsonb::text
  SELECT '{"a": [1,2]}'::jsonb ->> 'a'
  SELECT '{"a": 1e3}'::jsonb ->> 'a'
  SELECT json_build_object('a', 1)::text
  SELECT (repeat('[', 40) || repeat(']', 40))::json ->> 0
  SELECT round(1 / 3.0, 18)
  SELECT (9007199254740993 / 1.0)::bigint
  SELECT avg(big)::numeric(30, 2) FROM orders
  SELECT format('%I', 'a b')
  each to_char(weight, '990.0')
  COPY orders TO STDOUT (FORMAT csv, FORCE_QUOTE (id))
  COPY orders TO STDOUT CSV FORCE QUOTE id, name
  SELECT justify_hours(INTERVAL '36 hours')
  each id BETWEEN SYMMETRIC 4 AND 2
  each (placed, sent) OVERLAPS (TIMESTAMP '2024-01-01', TIMESTAMP '2024-02-01')
  SELECT 0x1F
  SELECT ROW(1, 'a b')::text
  SELECT to_char(TIMESTAMP '2024-01-02', 'A.M.')
  SELECT U&'\0041'`;

/** PostgreSQL answers these too. Sluice lacks their syntax or their function, and says so with another SQLSTATE. */
export const LACKING: readonly string[] = lines`
  SELECT 1 << 31
  SELECT * FROM (SELECT 1 AS a) l NATURAL JOIN (SELECT 2 AS b) r
  SELECT DATE 'Jan 2, 2024'
  SELECT TIMESTAMP '01/02/2024 10:00'
  SELECT int4(2.5)
  SELECT '{"a": 1}'::jsonb ? 'a'
  SELECT json_object_agg(id, country) FROM customers
  SELECT * FROM unnest(ARRAY[1, 2], ARRAY['a'])
  SELECT id FROM orders ORDER BY customer FETCH FIRST 1 ROW WITH TIES
  SELECT num_nonnulls(1, NULL)`;

/** The differences that the manual lists, with Sluice's answer and PostgreSQL's. */
export const DIFFERING: readonly (readonly [string, string, string])[] = [
  ["SELECT 1 / 3.0", "0.3333333333333333", "0.33333333333333333333"],
  [`SELECT '{"b":1, "a":2}'::jsonb`, '{"b":1, "a":2}', '{"a": 2, "b": 1}'],
];

/** With values for their parameters, which npm's pg sends as text without a type. */
export const WITH_PARAMETERS: readonly (readonly [string, ...unknown[]])[] = [
  ["SELECT id FROM orders WHERE id = $1 OR name = $2 ORDER BY 1", 1, "aXb"],
  ["SELECT $1::int / $2::int, $3::numeric, $4::text", 7, 2, "1.23456", "it's"],
  ["SELECT id / $1, price * $2 FROM orders ORDER BY id LIMIT $3 OFFSET $4", 2, 1.5, 3, 1],
  ["SELECT id FROM orders WHERE sent >= $1 AND day < $2 ORDER BY 1", "2024-01-31T23:30:00.000+00:00", "2024-06-01"],
  ["SELECT id FROM orders WHERE id = ANY ($1) OR name = ANY ($2) ORDER BY 1", [1, 2], ["", 'a"b']],
  ["SELECT id FROM orders WHERE id = ANY ($1::int[]) ORDER BY 1", []],
  ["SELECT id FROM orders WHERE name LIKE $1 ORDER BY 1", "a\\_%"],
  ["SELECT id FROM orders WHERE paid = $1 AND ($2::int IS NULL OR id = $2) ORDER BY 1", true, null],
  ["SELECT date_trunc($1, sent), sent + $2::interval FROM orders ORDER BY id", "month", "1 day"],
  ["SELECT $1, $2::bytea, coalesce($3, 5)", "text", Buffer.from([0, 255]), null],
  ["SELECT id FROM orders WHERE price BETWEEN $1 AND $2 AND id IN ($3, $4) ORDER BY 1", 0, "19.99", 1, 3],
];
