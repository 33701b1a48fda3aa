// The npm package in both lines, each with its default format: GraphSON 3 in 3.7, and GraphBinary in 3.8.
import assert from 'node:assert/strict';
import { env } from 'node:process';
import { after, describe, test } from 'node:test';
import current from 'gremlin';
import previous from 'gremlin-3.7';

for (const [line, { driver, process }] of [['3.7', previous], ['3.8', current]]) {
  describe(line, () => {
    const { P, order, t, statics: __ } = process;
    const opened = [];
    after(() => Promise.all(opened.map((each) => each.close())));

    function open(Kind, { user = 'writer', password = env.YANUS_PASSWORD, ...options } = {}) {
      const authenticator = new driver.auth.PlainTextSaslAuthenticator(user, password);
      opened.push(new Kind(env.YANUS_URL, { authenticator, traversalSource: 'g', ...options }));
      return opened.at(-1);
    }
    const source = (options) =>
      process.AnonymousTraversalSource.traversal().withRemote(open(driver.DriverRemoteConnection, options));

    test('requests sent together all wait for the login', async () => {
      const g = source();
      const names = await Promise.all([1, 2, 3].map((id) => g.V(id).values('name').toList()));
      assert.deepEqual(names.flat(), ['Ada', 'Charles', 'Mary']);
    });

    test('predicates, enums and children', async () => {
      const people = source().V().has('born', P.between(1700, 1800).or(P.within(1815))).where(__.both('knows'));
      assert.deepEqual(await people.order().by('born', order.desc).id().toList(), [1, 2, 3]);
    });

    test('elements, maps and paths', async () => {
      const g = source();
      const [path] = await g.V(1).outE().inV().path().toList();
      assert.deepEqual(path.objects.map((each) => each.label), ['person', 'knows', 'person']);
      const [map] = await g.V(path.objects[2]).elementMap().toList();
      assert.deepEqual([map.get(t.id), map.get('name')], [2, 'Charles']);
    });

    test('values', async () => {
      const values = [true, 1, 2 ** 40, 0.5, 'é', new Date('2024-02-29T12:30:00.250Z'), [1, ['a']]];
      assert.deepEqual(await source().inject(...values).toList(), values);
    });

    test('a script in several batches', async () => {
      const results = await open(driver.Client).submit('g.inject(1..200).unfold().is(gt(least))', { least: 50 });
      assert.equal(results.length, 150);
    });

    test('a session keeps its variables', async () => {
      const client = open(driver.Client, { session: `node-${line}` });
      await client.submit('ada = g.V(1).next()');
      assert.equal((await client.submit("g.V(ada).values('name')")).first(), 'Ada');
    });

    test('a transaction', async () => {
      const g = source();
      for (const [ending, count] of [['rollback', 0], ['commit', 1]]) {
        const transaction = g.tx();
        await transaction.begin().addV(line).iterate();
        await transaction[ending]();
        assert.deepEqual(await g.V().hasLabel(line).count().toList(), [count]);
      }
    });

    test('refusals', async () => {
      await assert.rejects(source({ password: 'wrong' }).V().toList(), { statusCode: 401 });
      await assert.rejects(source({ user: 'reader' }).addV().iterate(), { statusCode: 403 });
      await assert.rejects(source().inject(1).fail('no further').iterate(), { statusCode: 595 });
    });
  });
}
