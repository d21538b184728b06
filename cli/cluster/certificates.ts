import { KeyObject, webcrypto } from 'node:crypto';
import * as x509 from '@peculiar/x509';

// Elliptic-curve keys take a millisecond to make; the RSA keys that the API server would make for itself take hundreds.
const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const DAY_MS = 86_400_000;

/** Both in PEM. */
export interface KeyPair {
  cert: string;
  key: string;
}

export interface Authority {
  cert: string;
  /** For a server on loopback. */
  issueServer(): Promise<KeyPair>;
  issueClient(user: string, groups: string[]): Promise<KeyPair>;
}

/** A certificate authority whose key never leaves memory. */
export async function createAuthority(): Promise<Authority> {
  const keys = await generateKeys();
  const terms = {
    signingAlgorithm: ALGORITHM,
    notBefore: new Date(Date.now() - DAY_MS),
    notAfter: new Date(Date.now() + 365 * DAY_MS),
  };
  const root = await x509.X509CertificateGenerator.createSelfSigned({
    ...terms,
    name: 'CN=zeroloop sandbox',
    keys,
    extensions: [
      new x509.BasicConstraintsExtension(true, undefined, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
    ],
  });

  async function issue(subject: x509.JsonName, extensions: x509.Extension[]): Promise<KeyPair> {
    const { publicKey, privateKey } = await generateKeys();
    const cert = await x509.X509CertificateGenerator.create({
      ...terms,
      subject,
      issuer: root.subject,
      publicKey,
      signingKey: keys.privateKey,
      extensions,
    });
    const key = KeyObject.from(privateKey).export({ type: 'pkcs8', format: 'pem' }).toString();
    return { cert: `${cert.toString('pem')}\n`, key };
  }

  return {
    cert: `${root.toString('pem')}\n`,
    issueServer: () =>
      issue(
        [{ CN: ['localhost'] }],
        [
          new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
          new x509.SubjectAlternativeNameExtension([
            { type: 'ip', value: '127.0.0.1' },
            { type: 'dns', value: 'localhost' },
          ]),
        ],
      ),
    issueClient: (user, groups) =>
      issue(
        [...groups.map((group) => ({ O: [group] })), { CN: [user] }],
        [new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.clientAuth])],
      ),
  };
}

function generateKeys(): Promise<webcrypto.CryptoKeyPair> {
  return webcrypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify']);
}
