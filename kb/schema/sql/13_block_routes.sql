-- The ways in which a pattern can lie along a row of blocks.
--
-- Blocks are joined by acyclic single bonds, so only such a bond of the pattern can fall between
-- two of them. Cutting the pattern there leaves parts that each lie within one block.

-- A cut is named by the later of its bond's two atoms, and is negative when crossed backwards.
-- `ahead` holds the atoms beyond it.
CREATE OR REPLACE FUNCTION smarts_cuts(smarts text) RETURNS TABLE (cut int, ahead int[])
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
BEGIN ATOMIC
    WITH part AS (SELECT * FROM smarts_parts(smarts)),
    atom AS (SELECT * FROM part WHERE kind = 'atom'),
    branch AS (
        SELECT atom AS root, bond, int4range(atom, (
            SELECT min(later.atom) FROM atom later
            WHERE later.atom > atom.atom AND later.depth <= atom.depth)) AS atoms
        FROM atom WHERE atom > 1)
    SELECT way * root, ARRAY(SELECT atom FROM atom WHERE (atoms @> atom) = (way > 0))
    FROM branch, (VALUES (1), (-1)) ways (way)
    WHERE substruct(mol_from_smiles('CC'), qmol_from_smarts(('*' || bond || '*')::cstring))
    AND NOT EXISTS (SELECT FROM part WHERE kind = 'ring'
                    AND atoms @> part.atom AND NOT atoms @> part.neighbour);
END;
COMMENT ON FUNCTION smarts_cuts IS 'Internal: the bonds of a pattern that can join two blocks.';


-- The parts that can follow the cut `entry`, each up to another cut. Cut 0 is the pattern's start
-- or end. A part has [1#0] where it is entered and [2#0] where it is left, like a stored block.
CREATE OR REPLACE FUNCTION smarts_parts_after(smarts text, entry int, remaining int[])
RETURNS TABLE (exit int, part text) LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
BEGIN ATOMIC
    SELECT cut, string_agg(
        CASE WHEN kind <> 'atom' THEN bond || symbol
             WHEN atom = entry THEN '[1#0]' || bond || symbol
             WHEN atom = -cut THEN '[2#0]' || bond || symbol
             WHEN atom = -entry THEN bond || '[1#0]'
             WHEN atom = cut THEN bond || '[2#0]'
             ELSE bond || symbol END, '' ORDER BY place)
    FROM (SELECT * FROM smarts_cuts(smarts) UNION ALL SELECT 0, '{}') cuts, smarts_parts(smarts)
    WHERE remaining @> ahead AND NOT ahead @> remaining
    AND (atom = ANY (remaining) AND atom <> ALL (ahead) OR kind = 'atom' AND atom IN (-entry, cut))
    GROUP BY cut;
END;
COMMENT ON FUNCTION smarts_parts_after IS 'Internal: the SMARTS between one cut and the next.';


-- Each part that can be reached from the start and that some blocks have, with those blocks.
CREATE OR REPLACE FUNCTION block_steps(smarts text)
RETURNS TABLE (entry int, exit int, blocks int[])
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 20 SET enable_seqscan = off AS $$
DECLARE
    reached int[] := '{0}';
    remaining int[];
    part text;
    reversed text;
    tried text[] := '{}';
    answers text[] := '{}';  -- for each of those, its blocks
BEGIN
    FOR entry, remaining IN
        SELECT * FROM (SELECT * FROM smarts_cuts(smarts)
                       UNION ALL SELECT 0, array_agg(DISTINCT atom) FROM smarts_parts(smarts)) cuts
        ORDER BY cardinality(ahead) DESC
    LOOP
        CONTINUE WHEN entry <> ALL (reached);
        FOR exit, part IN SELECT * FROM smarts_parts_after(smarts, entry, remaining) LOOP
            IF part <> ALL (tried) THEN
                reversed := replace(replace(replace(
                    part, '[1#0]', ' '), '[2#0]', '[1#0]'), ' ', '[2#0]');
                blocks := ARRAY(
                    SELECT id FROM block WHERE molecule @> qmol_from_smarts(part::cstring));
                blocks := blocks || CASE WHEN reversed = part THEN ARRAY(SELECT -unnest(blocks))
                    ELSE ARRAY(SELECT -id FROM block
                               WHERE molecule @> qmol_from_smarts(reversed::cstring)) END;
                tried := tried || part || reversed;
                answers := answers || blocks::text || ARRAY(SELECT -unnest(blocks))::text;
            END IF;
            blocks := answers[array_position(tried, part)];
            IF blocks <> '{}' THEN
                reached := reached || exit;
                RETURN NEXT;
            END IF;
        END LOOP;
    END LOOP;
END $$;
COMMENT ON FUNCTION block_steps IS 'Internal: which blocks have which parts of a pattern.';


-- A row of blocks has the pattern exactly when it follows a route: at each place of the route, it
-- has one of that place's `blocks`. Past `most` routes, the answer stops.
CREATE OR REPLACE FUNCTION block_routes(smarts text, most int)
RETURNS TABLE (route bigint, place bigint, blocks int[])
LANGUAGE sql STABLE STRICT PARALLEL SAFE ROWS 20
BEGIN ATOMIC
    WITH RECURSIVE found AS MATERIALIZED (
        SELECT *, row_number() OVER () AS number FROM block_steps(smarts)),
    -- Equal parts get one number, so that the two directions of a symmetric pattern are one route.
    step AS (SELECT entry, exit, min(number) OVER (PARTITION BY blocks) AS number FROM found),
    leads_to_end AS (
        SELECT 0 AS cut UNION SELECT entry FROM step JOIN leads_to_end ON exit = cut),
    useful AS (SELECT * FROM step WHERE exit IN (SELECT cut FROM leads_to_end)),
    walk AS (
        SELECT exit, ARRAY[number] AS steps FROM useful WHERE entry = 0
        UNION SELECT next.exit, steps || next.number
        FROM walk JOIN useful next ON next.entry = walk.exit AND walk.exit <> 0),
    whole AS (SELECT steps, row_number() OVER () AS route FROM walk WHERE exit = 0 LIMIT most)
    SELECT route, place, blocks
    FROM whole, unnest(steps) WITH ORDINALITY taken (number, place) JOIN found USING (number);
END;
COMMENT ON FUNCTION block_routes IS 'Internal: the rows of blocks that have a pattern.';
