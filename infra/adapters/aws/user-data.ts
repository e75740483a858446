import { once } from 'es-toolkit';
import type { UserData } from '../../../core/model/user-data.ts';

/** A launch template's data or a launch configuration, from AWS or from a snapshot. */
export interface HasUserData {
  UserData?: string;
  UserDataFacts?: UserData;
}

/**
 * A template is read once, so most passes and cold starts do without the parsers. Loading takes real time, which a
 * virtual clock does not wait for, so a simulation has them loaded before it starts.
 */
export const loadUserDataReader = once(() => import('../user-data/read.ts'));

export async function userDataOf({ UserData, UserDataFacts }: HasUserData): Promise<UserData | undefined> {
  if (!UserData) return UserDataFacts;
  const { readUserData } = await loadUserDataReader();
  return readUserData(UserData);
}
