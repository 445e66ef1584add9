\echo '\n-- 1. Two versions of Hive, joined and copied\n'
CREATE EXTENSION hivefed;
CREATE SERVER old FOREIGN DATA WRAPPER hivefed_hive OPTIONS (metastore :'hive_2');
CREATE SERVER new FOREIGN DATA WRAPPER hivefed_hive OPTIONS (metastore :'hive_3');
SELECT * FROM hivefed_mount('old', 'sales') UNION ALL SELECT * FROM hivefed_mount('new', 'sales');
SELECT hivefed_use('new', 'sales');
SELECT country, count(*), sum(total)
  FROM old_sales.orders o JOIN customers c ON c.id = o.customer_id
  WHERE day >= '2024-05-02' GROUP BY country ORDER BY country;
CREATE TABLE history USING hive WITH (format = 'parquet', partitioned_by = 'day')
  AS SELECT * FROM old_sales.orders;
SELECT day, count(*) FROM history GROUP BY day ORDER BY day;

\echo '-- 2. A Solr search, and a facet\n'
CREATE SERVER search FOREIGN DATA WRAPPER hivefed_solr OPTIONS (url :'solr');
IMPORT FOREIGN SCHEMA collections LIMIT TO (wiki) FROM SERVER search INTO public;
SELECT title, author FROM wiki WHERE title @@@ '"list of solar"' ORDER BY title;
SELECT extract(year FROM date) AS year, count(*) FROM wiki GROUP BY 1 ORDER BY 1;

\echo '-- 3. A range of rows in Accumulo\n'
CREATE SERVER acc FOREIGN DATA WRAPPER hivefed_accumulo
  OPTIONS (instance 'lab', zookeepers :'accumulo');
CREATE USER MAPPING FOR CURRENT_USER SERVER acc OPTIONS (user 'root', password 'secret');
CREATE FOREIGN TABLE public.people (name text, age int, rowid text COLLATE "C")
  SERVER acc OPTIONS (mapping 'cf|name,cf|age,rowID');
SELECT * FROM people WHERE rowid >= 'c' AND rowid < 'l' ORDER BY rowid;
EXPLAIN (COSTS OFF) SELECT * FROM people WHERE rowid >= 'c' AND rowid < 'l';

\echo '-- 4. A salted Phoenix table, split by the keys of a Hive table and loaded from it\n'
CREATE SERVER phx FOREIGN DATA WRAPPER hivefed_phoenix OPTIONS (zookeepers :'phoenix');
IMPORT FOREIGN SCHEMA "default" LIMIT TO (events) FROM SERVER phx INTO public;
SELECT * FROM hivefed_split('public.events', 'SELECT id FROM new_sales.events', 2);
INSERT INTO public.events SELECT * FROM new_sales.events;
SELECT host, count(*), max(latency) FROM public.events GROUP BY host ORDER BY host;

\echo '-- 5. The most frequent n-grams of a Hive table\n'
SELECT ngram, count(*) FROM reviews, unnest(per_record_ngrams(2, lower(body))) AS ngram
  GROUP BY ngram ORDER BY 2 DESC, 1 LIMIT 3;

\echo '-- All of them in one query\n'
SELECT p.name, p.age, c.country, w.title, o.revenue, e.visits,
       (per_record_ngrams(3, r.body))[1] AS review_begins
  FROM wiki w
  JOIN people p ON p.rowid = w.author
  JOIN customers c ON c.name = w.author
  JOIN reviews r ON r.customer_id = c.id
  JOIN (SELECT customer_id, sum(total) AS revenue FROM old_sales.orders GROUP BY 1) o
    ON o.customer_id = c.id
  JOIN (SELECT customer_id, count(*) AS visits FROM public.events GROUP BY 1) e
    ON e.customer_id = c.id
  WHERE w.title @@@ 'solar' ORDER BY p.name;
