// Bundled by the tests: asks the API server who it is, three times at once and then once more.
import { connect } from '../../shared/connection/index.ts';

async function main() {
  const connection = connect();
  const ask = async () => {
    const path = '/apis/authentication.k8s.io/v1/selfsubjectreviews';
    const answer = await connection.send({
      method: 'POST',
      path,
      headers: { 'content-type': 'application/json' },
      body: '{}',
    });
    return JSON.parse(answer.body).status.userInfo ?? { refused: answer.status };
  };
  try {
    await Promise.all([ask(), ask(), ask()]);
    return await ask();
  } finally {
    connection.close();
  }
}

main()
  .catch((error) => ({ error: error.message }))
  .then((result) => console.log(JSON.stringify(result)));
